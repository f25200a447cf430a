#pragma once

#include <stddef.h>

int cuStreamCreate(void** stream, unsigned flags);
int cuStreamDestroy_v2(void* stream);
int cudaMemcpyBatchAsync(void* to, void* from, void* sizes, size_t count, void* attributes,
                         void* indexes, size_t attribute_count, void* failed, void* stream);
int cudaMemcpy3DBatchAsync(size_t count, void* copies, void* failed, unsigned long long flags,
                           void* stream);
int cudaMemPrefetchAsync(void* memory, size_t size, int device, void* stream);
