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

muster_layer(formats FLAT UNIT dialects USES model
  LIBRARIES absl::cleanup absl::flat_hash_map absl::flat_hash_set absl::function_ref Boost::json ${CSV_LIBRARY}
    simdjson::simdjson PkgConfig::yaml)
muster_layer(formats/cel UNIT dialects USES model LIBRARIES PkgConfig::re2 taocpp::pegtl)
muster_layer(clients/kube UNIT dialects USES formats)
muster_layer(dialects UNIT dialects USES clients/kube formats/cel
  LIBRARIES absl::inlined_vector OpenSSL::Crypto PkgConfig::re2)
muster_embed_manifests(${dialects_target} dialects/frameworks/job_kind.h
  muster::dialects::built_in_descriptions deploy/kinds)

muster_layer(clients/http UNIT dialects USES clients/kube
  LIBRARIES absl::cleanup CURL::libcurl OpenSSL::SSL Threads::Threads)
muster_layer(clients/extenders UNIT dialects USES clients/http dialects)
muster_layer(clients/metrics UNIT dialects USES clients/http dialects)
muster_layer(clients/node_groups UNIT dialects USES clients/http dialects)

muster_layer(scheduler/cache UNIT scheduler USES dialects engine)
muster_layer(scheduler/status UNIT scheduler USES scheduler/cache)
muster_layer(scheduler/controllers UNIT scheduler USES scheduler/status)
muster_layer(scheduler/loop UNIT scheduler USES scheduler/controllers)

muster_layer(sim UNIT scheduler USES scheduler/loop)

muster_layer(service FLAT UNIT scheduler
  USES clients/extenders clients/metrics clients/node_groups scheduler/loop
  LIBRARIES absl::failure_signal_handler PkgConfig::prometheus spdlog::spdlog)
muster_layer(service/views UNIT scheduler USES scheduler/loop LIBRARIES Threads::Threads)
muster_layer(service/webhook UNIT commands USES clients/http dialects)
muster_layer(service/http UNIT commands USES service/views service/webhook
  LIBRARIES OpenSSL::SSL PkgConfig::httplib)
muster_embed_dashboard(${service_http_target})

muster_layer(tools/importers UNIT commands USES dialects LIBRARIES pugixml)
muster_layer(tools/install UNIT commands USES clients/http)
muster_embed_manifests(${tools_install_target} tools/install/crds.h
  muster::install::crd_manifests deploy/crds)
muster_layer(tools/admin UNIT commands USES dialects tools/install)
muster_embed_manifests(${tools_admin_target} tools/admin/permissions.h
  muster::admin::account_manifests deploy)
muster_layer(tools/migration UNIT commands USES tools/admin tools/importers)
muster_layer(tools/sandbox UNIT commands USES dialects tools/install)
muster_layer(tools/discovery UNIT commands USES clients/http dialects)

muster_layer(cli/text UNIT commands USES sim)
muster_layer(cli FLAT UNIT commands
  USES cli/text service service/http tools/discovery tools/migration tools/sandbox LIBRARIES CLI11::CLI11)
target_compile_definitions(${cli_target} PRIVATE MUSTER_VERSION="${PROJECT_VERSION}")
if(CMAKE_UNITY_BUILD)
  # These layers mostly wait for servers, so the time to compile them counts for more.
  target_compile_options(commands_unit PRIVATE $<$<CONFIG:Release>:-Os> $<$<CONFIG:Sanitize>:-O0>)
endif()

add_executable(muster main.cpp)
# The linker keeps the first copy of each template, so the most optimised code comes first.
target_link_libraries(muster PRIVATE muster_engine muster_service muster_dialects muster_cli)
if(MUSTER_MIMALLOC)
  # A quarter faster than the C library's allocator on a large simulation.
  find_package(mimalloc REQUIRED)
  target_link_libraries(muster PRIVATE mimalloc)
  target_compile_definitions(muster PRIVATE MUSTER_MIMALLOC)
endif()
install(TARGETS muster)
