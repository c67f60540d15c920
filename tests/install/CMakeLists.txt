# A user's project, which tests/checks/install.sh builds outside the checkout.
cmake_minimum_required(VERSION 3.20)
project(consumer C CXX)
set(CMAKE_CXX_STANDARD 17)
find_package(Threads REQUIRED)

if(PLUGREG_URL)
    include(FetchContent)
    FetchContent_Declare(plugreg GIT_REPOSITORY ${PLUGREG_URL} GIT_TAG ${PLUGREG_COMMIT})
    FetchContent_MakeAvailable(plugreg)
else()
    find_package(plugreg 1.0 REQUIRED)
endif()

function(plugreg_target_defaults target)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
endfunction()
find_package(PkgConfig REQUIRED)
add_subdirectory(examples/demo)

add_executable(scoped examples/scoped.cpp)
target_link_libraries(scoped PRIVATE plugreg::plugreg Threads::Threads)

if(TARGET plugreg::nccl_static)
    add_library(archive_host SHARED archive_host.c)
    target_link_libraries(archive_host PRIVATE plugreg::nccl_static plugreg::mpi_static)
    target_link_options(archive_host PRIVATE LINKER:-z,defs)
endif()
