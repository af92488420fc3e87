# Keeps every pod with accelerators off sick GPUs, by the metrics of NVIDIA's DCGM exporter.
apiVersion: telemetry.intel.com/v1alpha1
kind: TASPolicy
metadata:
  name: gpu-health
  namespace: kube-system
  annotations: {muster.dev/cluster-wide: "true", muster.dev/move-after: 2m}
spec:
  strategies:
    dontschedule:
      rules:
      - {metricname: DCGM_FI_DEV_GPU_TEMP, operator: GreaterThan, target: 87}
    deschedule:
      rules:
      - {metricname: DCGM_FI_DEV_GPU_TEMP, operator: GreaterThan, target: 92}
      - {metricname: DCGM_FI_DEV_ROW_REMAP_FAILURE, operator: GreaterThan, target: 0}
      # The exporter collects this one only if it is told to.
      - {metricname: DCGM_FI_DEV_ECC_DBE_VOL_TOTAL, operator: GreaterThan, target: 0}
      # The code of the latest error. These are the hardware's fault, and not the application's.
      - {metricname: DCGM_FI_DEV_XID_ERRORS, operator: Equals, target: 48}
      - {metricname: DCGM_FI_DEV_XID_ERRORS, operator: Equals, target: 64}
      - {metricname: DCGM_FI_DEV_XID_ERRORS, operator: Equals, target: 74}
      - {metricname: DCGM_FI_DEV_XID_ERRORS, operator: Equals, target: 79}
      - {metricname: DCGM_FI_DEV_XID_ERRORS, operator: Equals, target: 95}
