int middle_value(void);

int top_value(void)
{
    return middle_value() + 100;
}
