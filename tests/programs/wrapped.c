/* Shares the variable of wrapper.c. */

extern int (*cuInit)(unsigned flags);
void wrap(void);

int main(void) {
  wrap();
  return cuInit(7);
}
