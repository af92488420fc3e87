kind: JobKind
name: Job
group: batch.volcano.sh
versions: v1alpha1
builder: Volcano
resizes: true
fixedPodNames: true
