#include <stdio.h>
#define ADMIN_PASSWORD "imitation-4-tests" // want 798

void copy(char *to, const char *from, size_t size) {
  strcpy(to, from); // want 120
  strcpy(to, "fixed");
  snprintf(to, size, "%s", from);
  printf(from); // want 134
  printf("%s", from);
  system(from); // want 78
  system("ls");
  mktemp(to); // want 377
  mkstemp(to);
}
