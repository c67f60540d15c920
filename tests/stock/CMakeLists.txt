# Stand-ins for releases of libnccl. ./dev nccl compares with the real ones.
foreach(release 2.20.5 2.22.3 2.27.3 2.29.2 2.30.7 2.32.3 2.40.1 rccl)
    set(name stock_${release})
    if(release STREQUAL rccl)
        plugreg_test_plugin(${name} SOURCES stand_in.c DEFINES RCCL MINOR=21 RELEASE="2.21.5")
    else()
        string(SUBSTRING ${release} 2 2 minor)
        plugreg_test_plugin(${name} SOURCES stand_in.c DEFINES MINOR=${minor} RELEASE="${release}")
    endif()
    # As conda's, with an RPATH and no build id.
    set_target_properties(${name} PROPERTIES INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
    target_link_options(${name} PRIVATE LINKER:--disable-new-dtags LINKER:--build-id=none)
    list(APPEND needs ${name})
endforeach()

foreach(symbol NetPlugin_v8 NetPlugin_v12 TunerPlugin_v3 Profiler_v4 Profiler_v7 EnvPlugin_v1)
    plugreg_test_plugin(stock_${symbol} SOURCES plugin.c DEFINES TABLE=nccl${symbol})
    list(APPEND needs stock_${symbol})
endforeach()
plugreg_test_plugin(stock_all SOURCES plugin.c DEFINES TABLE=ncclNetPlugin_v8 LENDS)
plugreg_test_plugin(stock_ported SOURCES ported.c LIBRARIES plugreg)
list(APPEND needs plugreg_cli probe_rogue stock_all stock_ported)

foreach(name check conf probe run)
    plugreg_test(${name} SOURCES ${name}.c fixture.c NEEDS ${needs})
endforeach()
if(PLUGREG_MPI)
    plugreg_test(agree SOURCES agree.c fixture.c ../mpi/launch.c NEEDS ${needs})
endif()

# tests/checks/nccl.sh builds the rig; it is here for the linters.
file(GLOB rig_sources rig/*.c)
add_library(stock_rig OBJECT EXCLUDE_FROM_ALL ${rig_sources})
target_compile_definitions(stock_rig PRIVATE
    _GNU_SOURCE VERSION=12 STEM=table_v CALLS="calls" TOPOLOGY="topology" SHM_LIST="list")
