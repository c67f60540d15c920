pkg_check_modules(PLUGREG_JANSSON REQUIRED IMPORTED_TARGET jansson)

add_executable(plugreg_cli
    main.c
    output.c
    params.c
    params_text.c
    probe.c
    probe_child.c
    probe_library.c
    probe_report.c)
plugreg_target_defaults(plugreg_cli)
target_link_libraries(plugreg_cli PRIVATE plugreg PkgConfig::PLUGREG_JANSSON)
file(RELATIVE_PATH to_libdir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(plugreg_cli PROPERTIES
    OUTPUT_NAME plugreg
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
    INSTALL_RPATH "$ORIGIN/${to_libdir};$ORIGIN/../lib"
    BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS plugreg_cli)
install(FILES plugreg.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

if(PLUGREG_ADAPTERS)
    target_compile_definitions(plugreg_cli PRIVATE WITH_ADAPTERS)
    target_sources(plugreg_cli PRIVATE probe_nccl.c vendors.c)
    add_dependencies(plugreg_cli plugreg-opencl)
    target_sources(plugreg_cli PRIVATE agree.c)
    target_link_libraries(plugreg_cli PRIVATE plugreg-mpi)
    target_link_libraries(plugreg_cli PRIVATE plugreg-nccl)
endif()
