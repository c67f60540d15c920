/* Has no table of its own; its dependency has. */
int wrapper_version = 1;
