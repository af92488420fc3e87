muster_precompile_headers(library_headers ${MUSTER_LIBRARY_HEADERS})
if(CMAKE_UNITY_BUILD)
  # Ninja starts them in this order, which has the slowest first.
  foreach(unit IN ITEMS scheduler engine dialects commands)
    muster_library(${unit}_unit)
  endforeach()
endif()

muster_layer(model UNIT engine LIBRARIES absl::btree absl::flat_hash_map absl::hash absl::strings absl::time fmt::fmt)
muster_layer(engine UNIT engine USES model
  LIBRARIES absl::cleanup absl::function_ref absl::inlined_vector absl::node_hash_map)
# In a unit this large GCC would stop inlining, even the smallest functions.
target_compile_options(${engine_target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=150>)
muster_layer(objects UNIT dialects USES model
  LIBRARIES absl::cleanup absl::flat_hash_map absl::flat_hash_set absl::function_ref Boost::json ${CSV_LIBRARY}
    simdjson::simdjson PkgConfig::yaml)
muster_layer(cel UNIT dialects USES model LIBRARIES PkgConfig::re2 taocpp::pegtl)
muster_layer(dialects UNIT dialects USES cel objects LIBRARIES absl::inlined_vector OpenSSL::Crypto PkgConfig::re2)
muster_embed_manifests(${dialects_target} dialects/frameworks/job_kind.h
  muster::dialects::built_in_descriptions deploy/kinds)
muster_layer(importers UNIT commands USES dialects LIBRARIES pugixml)
muster_layer(assembly UNIT scheduler USES dialects engine)
muster_layer(views UNIT scheduler USES engine LIBRARIES Boost::json)
muster_layer(control UNIT scheduler USES assembly views)
muster_layer(runtime UNIT scheduler USES control)
muster_layer(kube UNIT dialects USES objects)
muster_layer(net UNIT dialects USES kube LIBRARIES absl::cleanup CURL::libcurl OpenSSL::Crypto Threads::Threads)
muster_layer(install UNIT commands USES net)
muster_embed_manifests(${install_target} install/crds.h muster::install::crd_manifests deploy/crds)
muster_layer(admin UNIT commands USES dialects install views)
muster_embed_manifests(${admin_target} admin/permissions.h muster::admin::account_manifests deploy)
muster_layer(migration UNIT commands USES admin importers)
muster_layer(sandbox UNIT commands USES dialects install)
muster_layer(sim UNIT scheduler USES runtime)
muster_layer(sources UNIT dialects USES dialects net)
muster_layer(discovery UNIT commands USES dialects net)
muster_layer(inspect UNIT scheduler USES runtime LIBRARIES Threads::Threads)
muster_layer(live UNIT scheduler USES runtime sources
  LIBRARIES absl::failure_signal_handler PkgConfig::prometheus spdlog::spdlog)
muster_layer(webhook UNIT commands USES dialects net)
muster_layer(server UNIT commands USES inspect webhook LIBRARIES OpenSSL::SSL PkgConfig::httplib)
muster_embed_dashboard(${server_target})
muster_layer(cli UNIT commands USES admin discovery importers live migration sandbox server sim LIBRARIES CLI11::CLI11)
target_compile_definitions(${cli_target} PRIVATE MUSTER_VERSION="${PROJECT_VERSION}")
if(CMAKE_UNITY_BUILD)
  # These layers mostly wait for servers, so the time to compile them counts for more.
  target_compile_options(commands_unit PRIVATE $<$<CONFIG:Release>:-Os> $<$<CONFIG:Sanitize>:-O0>)
endif()

add_executable(muster main.cpp)
# The linker keeps the first copy of each template, so the most optimised code comes first.
target_link_libraries(muster PRIVATE muster_engine muster_live muster_dialects muster_cli)
if(MUSTER_MIMALLOC)
  # A quarter faster than the C library's allocator on a large simulation.
  find_package(mimalloc REQUIRED)
  target_link_libraries(muster PRIVATE mimalloc)
  target_compile_definitions(muster PRIVATE MUSTER_MIMALLOC)
endif()
install(TARGETS muster)
