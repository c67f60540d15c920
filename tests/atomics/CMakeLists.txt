plugreg_test(name_table INTERNAL)
plugreg_test(pins INTERNAL)
plugreg_test(sections INTERNAL)
plugreg_test(turn)
