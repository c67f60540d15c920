plugreg_need(CMOCKA cmocka
    "Install libcmocka-dev with apt or libcmocka-devel with dnf, or pass -DBUILD_TESTING=OFF.")
include_directories(SYSTEM ${CMOCKA_INCLUDE_DIRS})
# cmocka 2 renames checks that cmocka 1 has only by their old names. It has spelt this both ways.
add_compile_definitions(CMOCKA_DISABLE_DEPRECTATION_WARNINGS CMOCKA_DISABLE_DEPRECATION_WARNINGS)
if(CMAKE_CROSSCOMPILING_EMULATOR)
    add_compile_definitions(UNDER_EMULATOR)
endif()

add_library(test_support STATIC
    support/checks.c
    support/command.c
    support/files.c
    support/log_capture.c
    support/process.c
    support/rendezvous.c
    support/rest.c
    support/scenario.c
    support/shortage.c
    support/threads.c)
plugreg_target_defaults(test_support)
set_target_properties(test_support PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(test_support PUBLIC
    plugreg_headers PkgConfig::CMOCKA Threads::Threads ${CMAKE_DL_LIBS})
# That file has a fork handler, which every test needs under AddressSanitizer.
target_link_options(test_support INTERFACE LINKER:--undefined=await_others_blocked)
target_compile_definitions(test_support PUBLIC
    BUILD_DIR="${PROJECT_BINARY_DIR}" SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# The tests that ./dev portability runs again, as the target core_tests and the label core.
set(core_folders atomics lifecycle loading params slots torture vendors)
add_custom_target(core_tests)

# plugreg_test(NAME [INTERNAL] [SOURCES ...] [LIBRARIES ...] [NEEDS targets...] [TIMEOUT s])
# Builds NAME.c of this folder as the test FOLDER.NAME, labelled FOLDER. INTERNAL links the core's
# objects in place of the library. Exit status 77 means skipped.
function(plugreg_test name)
    cmake_parse_arguments(ARG "INTERNAL" "TIMEOUT" "SOURCES;LIBRARIES;NEEDS" ${ARGN})
    get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
    set(target ${folder}.${name})
    if(NOT ARG_SOURCES)
        set(ARG_SOURCES ${name}.c)
    endif()
    if(NOT ARG_TIMEOUT)
        set(ARG_TIMEOUT 180)
    endif()
    add_executable(${target} ${ARG_SOURCES})
    plugreg_target_defaults(${target})
    target_link_libraries(${target} PRIVATE test_support ${ARG_LIBRARIES}
        $<IF:$<BOOL:${ARG_INTERNAL}>,plugreg_core,plugreg>)
    set(labels ${folder})
    if(folder IN_LIST core_folders)
        list(APPEND labels core)
        add_dependencies(core_tests ${target})
    endif()
    if(ARG_NEEDS)
        add_dependencies(${target} ${ARG_NEEDS})
    endif()
    add_test(NAME ${target} COMMAND ${target})
    set_tests_properties(${target} PROPERTIES
        LABELS "${labels}" TIMEOUT ${ARG_TIMEOUT} SKIP_RETURN_CODE 77)
endfunction()

# plugreg_test_plugin(NAME SOURCES ... [DEFINES ...] [LIBRARIES ...])
# Builds the target NAME as the file that PLUGIN("NAME") names.
function(plugreg_test_plugin name)
    cmake_parse_arguments(ARG "" "" "SOURCES;DEFINES;LIBRARIES" ${ARGN})
    add_library(${name} SHARED ${ARG_SOURCES})
    plugreg_target_defaults(${name})
    target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:C>:-Wno-missing-prototypes>)
    target_compile_definitions(${name} PRIVATE ${ARG_DEFINES})
    target_link_libraries(${name} PRIVATE plugreg_headers ${ARG_LIBRARIES})
    target_link_options(${name} PRIVATE LINKER:--build-id)
    set_target_properties(${name} PROPERTIES
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/plugins)
endfunction()

add_subdirectory(atomics)
if(PLUGREG_CLI)
    add_subdirectory(control)
endif()
add_subdirectory(faults)
add_subdirectory(fuzz)
add_subdirectory(headers)
add_subdirectory(hosts)
add_subdirectory(lifecycle)
add_subdirectory(loader)
add_subdirectory(loading)
add_subdirectory(params)
add_subdirectory(reads)
add_subdirectory(slots)
add_subdirectory(torture)
add_subdirectory(vendors)
add_subdirectory(watch)
if(PLUGREG_MPI AND PLUGREG_NCCL AND PLUGREG_OPENCL)
    add_subdirectory(docs)
endif()
if(PLUGREG_MPI)
    add_subdirectory(mpi)
endif()
if(PLUGREG_NCCL)
    add_subdirectory(nccl)
endif()
if(PLUGREG_OPENCL)
    add_subdirectory(opencl)
endif()
if(PLUGREG_CLI)
    add_subdirectory(probe)
endif()
if(PLUGREG_CLI AND PLUGREG_NCCL)
    add_subdirectory(stock)
endif()

# tests/checks/install.sh builds this outside the checkout; it is here for the linters.
add_library(install_sources OBJECT EXCLUDE_FROM_ALL install/archive_host.c)
plugreg_target_defaults(install_sources)
target_link_libraries(install_sources PRIVATE plugreg_headers)
