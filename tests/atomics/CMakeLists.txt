plugreg_test(name_table INTERNAL)
plugreg_test(pins INTERNAL)
plugreg_test(sections INTERNAL)
plugreg_test(lock_order INTERNAL NEEDS codec-wrapper)
target_link_options(atomics.lock_order PRIVATE LINKER:--wrap=dl_iterate_phdr,--wrap=pthread_mutex_lock)
# clang's static sanitizer runtimes call the wrappers too, before they are ready for checked code.
target_compile_options(atomics.lock_order PRIVATE -fno-sanitize=all)
plugreg_test(preemption INTERNAL NEEDS codec-one)
target_link_options(atomics.preemption PRIVATE LINKER:--wrap=clock_gettime)
