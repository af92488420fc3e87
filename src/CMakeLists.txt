muster_layer(model LIBRARIES absl::hash absl::strings absl::time fmt::fmt)
muster_layer(engine USES model LIBRARIES absl::btree absl::flat_hash_map absl::function_ref
  absl::inlined_vector absl::node_hash_map)
muster_layer(objects USES model
  LIBRARIES absl::flat_hash_map absl::flat_hash_set Boost::json simdjson::simdjson PkgConfig::yaml)
muster_layer(dialects USES objects)
muster_layer(kube USES objects)
muster_layer(net USES kube LIBRARIES absl::cleanup CURL::libcurl Threads::Threads)
muster_layer(install USES net)
muster_embed_manifests(muster_install install/crds.h muster::install::crd_manifests deploy/crds)
muster_layer(sandbox USES dialects net LIBRARIES OpenSSL::Crypto)
