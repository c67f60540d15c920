add_library(plugreg-mpi SHARED
    abi.c
    ancestors.c
    choice.c
    fit.c
    handle.c
    inline_calls.c
    installed.c
    launcher.c
    session.c
    ranks/agreement.c
    ranks/collectives.c
    ranks/compare.c
    ranks/delivery.c
    ranks/facts.c
    ranks/group.c
    ranks/report.c
    ranks/tally.c
    ranks/verdict.c)
target_include_directories(plugreg-mpi SYSTEM PRIVATE ${PLUGREG_XXHASH_INCLUDE_DIRS})
target_link_libraries(plugreg-mpi PRIVATE ${CMAKE_DL_LIBS})
plugreg_public_library(plugreg-mpi "Any MPI bound at run time, and agreement across ranks")
