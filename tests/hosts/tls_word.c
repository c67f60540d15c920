/* Takes one word of glibc's static TLS. */
static __thread long word __attribute__((tls_model("initial-exec")));

long *own_word(void)
{
    return &word;
}
