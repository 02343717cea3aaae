/* A class that the program adds must be its own class, and that of its codes. */
#include "check.h"

int main(void)
{
    start();
    int class, code;
    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    EXPECT(class_of(class) == class, "class %d gives %d", class, class_of(class));
    EXPECT(class_of(code) == class, "its code gives %d", class_of(code));
    return finish();
}
