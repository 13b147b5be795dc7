#include <rocsparse/rocsparse.h>
#include <stdio.h>

int main(void) {
  rocsparse_mat_descr description;
  return rocsparse_create_mat_descr(&description) || puts("linked and called") < 0;
}
