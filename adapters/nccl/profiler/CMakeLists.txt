add_library(nccl-profiler-plugreg MODULE
    attachments.c
    communicators.c
    events.c
    exports.c
    keeper.c
    masks.c
    profilers.c
    records.c
    start.c)
plugreg_target_defaults(nccl-profiler-plugreg)
target_link_libraries(nccl-profiler-plugreg PRIVATE plugreg Threads::Threads)
set_target_properties(nccl-profiler-plugreg PROPERTIES
    C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    INSTALL_RPATH "$ORIGIN"
    BUILD_WITH_INSTALL_RPATH ON)
# nodelete: NCCL closes it after its last communicator, and the slots must outlast that.
# new-dtags: an RPATH of ours would be searched for the dependencies of profilers.
target_link_options(nccl-profiler-plugreg PRIVATE
    LINKER:-z,nodelete LINKER:-z,now LINKER:--enable-new-dtags)
install(TARGETS nccl-profiler-plugreg LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
