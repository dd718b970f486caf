// A million nested NVTX ranges and no other work, for nsys to record without a GPU.
#include <nvtx3/nvToolsExt.h>

int main(void) {
  const char *stages[] = {"PACK", "EXCHANGE", "UNPACK", "SOLVE"};
  for (int step = 0; step < 200000; step++) {
    nvtxRangePushA("STEP");
    for (int stage = 0; stage < 4; stage++) {
      nvtxRangePushA(stages[stage]);
      nvtxRangePop();
    }
    nvtxRangePop();
  }
}
