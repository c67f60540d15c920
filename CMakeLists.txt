cmake_minimum_required(VERSION 3.20)
file(STRINGS include/plugreg/detail/base.h version_line REGEX "define PLUGREG_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(plugreg VERSION ${version} LANGUAGES C
    DESCRIPTION "Plugins, vendor lists and parameters: lock-free to read, replaceable while in use")

string(COMPARE EQUAL "${PROJECT_SOURCE_DIR}" "${CMAKE_SOURCE_DIR}" PROJECT_IS_TOP_LEVEL)

option(PLUGREG_ADAPTERS "Build each adapter that has no setting of its own" ${PROJECT_IS_TOP_LEVEL})
foreach(adapter NCCL MPI OPENCL)
    set(PLUGREG_${adapter} "" CACHE STRING "Build this adapter: ON, OFF, or empty for as PLUGREG_ADAPTERS")
    if(PLUGREG_${adapter} STREQUAL "")
        set(PLUGREG_${adapter} ${PLUGREG_ADAPTERS})
    endif()
endforeach()
option(PLUGREG_CLI "Build the plugreg command" ${PROJECT_IS_TOP_LEVEL})
option(PLUGREG_BENCH "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(PLUGREG_EXAMPLES "Build the examples even without the tests" OFF)
option(PLUGREG_COVERAGE "Build the core for gcov" OFF)
option(PLUGREG_WERROR "Treat warnings as errors" OFF)
if(PROJECT_IS_TOP_LEVEL)
    option(BUILD_TESTING "Build the tests and the examples" ON)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The build type" FORCE)
    endif()
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
    enable_language(CXX)
endif()
include(GNUInstallDirs)
include(cmake/Targets.cmake)

include(cmake/Dependencies.cmake)

add_library(plugreg_headers INTERFACE)
set_target_properties(plugreg_headers PROPERTIES EXPORT_NAME headers)
target_include_directories(plugreg_headers INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_definitions(plugreg_headers INTERFACE $<$<CONFIG:Debug>:PLUGREG_DEBUG>)
install(TARGETS plugreg_headers EXPORT plugreg)

# The core's objects, apart from the library so that tests can reach what it hides.
add_library(plugreg_core OBJECT)
plugreg_target_defaults(plugreg_core)
set_target_properties(plugreg_core PROPERTIES
    POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_compile_options(plugreg_core PRIVATE -fno-plt)
target_include_directories(plugreg_core SYSTEM PUBLIC
    ${PLUGREG_XXHASH_INCLUDE_DIRS} ${PLUGREG_CK_INCLUDE_DIRS})
target_link_libraries(plugreg_core PUBLIC
    plugreg_headers PkgConfig::PLUGREG_URCU Threads::Threads ${CMAKE_DL_LIBS})
if(PLUGREG_COVERAGE)
    target_compile_options(plugreg_core PRIVATE -O0 --coverage -fprofile-update=atomic)
    target_link_options(plugreg_core PUBLIC --coverage)
endif()
add_subdirectory(atomics)
add_subdirectory(registry)
add_subdirectory(control)
# glibc's sys/platform/x86.h shifts an int by 31 for AVX512VL, which gcc and clang both define.
set_source_files_properties(registry/loading/hwcaps.c PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=shift-base)

add_library(plugreg SHARED)
target_link_libraries(plugreg PUBLIC plugreg_headers PRIVATE $<BUILD_INTERFACE:plugreg_core>)
plugreg_public_library(plugreg "${PROJECT_DESCRIPTION}")
target_link_options(plugreg_static INTERFACE $<$<BOOL:${PLUGREG_COVERAGE}>:--coverage>)
include(cmake/Install.cmake)

add_subdirectory(adapters)
if(PLUGREG_CLI)
    add_subdirectory(cli)
endif()
if(PLUGREG_EXAMPLES OR (PROJECT_IS_TOP_LEVEL AND BUILD_TESTING))
    add_subdirectory(examples)
endif()
if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()
if(PLUGREG_BENCH)
    add_subdirectory(bench)
endif()
