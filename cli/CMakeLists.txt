plugreg_need(PLUGREG_JANSSON jansson
    "Install libjansson-dev with apt or jansson-devel with dnf, or pass -DPLUGREG_CLI=OFF.")

add_executable(plugreg_cli
    ../control/address.c
    ../control/wire.c
    ../registry/base/private_folder.c
    child.c
    job.c
    job_change.c
    job_nodes.c
    job_peers.c
    job_show.c
    main.c
    memory.c
    nccl_names.c
    nccl_values.c
    output.c
    params.c
    params_for_nccl.c
    params_text.c
    probe.c
    probe_library.c
    probe_report.c
    saved_report.c)
# What a build without adapters has, for the test of one.
get_target_property(bare_sources plugreg_cli SOURCES)
set_target_properties(plugreg_cli PROPERTIES BARE_SOURCES "${bare_sources}")
plugreg_target_defaults(plugreg_cli)
target_include_directories(plugreg_cli SYSTEM PRIVATE ${PLUGREG_XXHASH_INCLUDE_DIRS})
target_link_libraries(plugreg_cli PRIVATE plugreg PkgConfig::PLUGREG_JANSSON Threads::Threads)
file(RELATIVE_PATH to_libdir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(plugreg_cli PROPERTIES
    OUTPUT_NAME plugreg
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
    INSTALL_RPATH "$ORIGIN/${to_libdir};$ORIGIN/../lib"
    BUILD_WITH_INSTALL_RPATH ON)
# As an RPATH, which some linkers make by default, it would be searched for the user's libraries.
target_link_options(plugreg_cli PRIVATE LINKER:--enable-new-dtags)
install(TARGETS plugreg_cli)
install(FILES plugreg.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

if(TARGET plugreg-nccl)
    target_compile_definitions(plugreg_cli PRIVATE WITH_NCCL)
    target_sources(plugreg_cli PRIVATE
        check.c
        check_devices.c
        check_names.c
        check_plugins.c
        check_report.c
        check_settings.c
        probe_nccl.c
        run.c
        stock_find.c
        stock_library.c
        stock_loader.c
        stock_meant.c
        stock_releases.c
        stock_settings.c)
    target_link_libraries(plugreg_cli PRIVATE plugreg-nccl)
endif()
if(TARGET plugreg-mpi)
    target_compile_definitions(plugreg_cli PRIVATE WITH_MPI)
    target_sources(plugreg_cli PRIVATE agree.c agree_outcome.c agree_reports.c agree_tally.c)
    target_link_libraries(plugreg_cli PRIVATE plugreg-mpi)
endif()
if(TARGET plugreg-opencl)
    target_compile_definitions(plugreg_cli PRIVATE
        WITH_OPENCL CORE_SONAME="$<TARGET_SONAME_FILE_NAME:plugreg>")
    target_sources(plugreg_cli PRIVATE vendors.c vendors_child.c vendors_report.c)
    add_dependencies(plugreg_cli plugreg-opencl)
endif()
