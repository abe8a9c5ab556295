/* Streams, events and graphs. */
#include "tests/driver/cases.h"

static CUstream new_stream(void) {
    CUstream stream;
    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

static void try_a_call(CUstream stream, CUresult status, void *outcome) {
    *(CUresult *)outcome = status ? status : cuStreamQuery(stream);
}

CASE(streams) {
    CUcontext context = start(), owner;
    CUstream first = new_stream(), second = new_stream();
    CUevent begun, ended;
    CUfunction add = kernel("add");
    CUdeviceptr data = zeroed(4);
    CUresult in_callback = CUDA_SUCCESS;
    float milliseconds;
    OK(cuEventCreate(&begun, 0));
    OK(cuEventCreate(&ended, 0));
    OK(cuEventRecord(begun, first));
    OK(launch(add, 1, first, data, 1));
    OK(cuEventRecord(ended, first));
    OK(cuStreamWaitEvent(second, ended, 0));
    OK(launch(add, 1, second, data, 2));
    OK(cuStreamAddCallback(second, try_a_call, &in_callback, 0));
    OK(cuCtxPopCurrent(NULL));
    OK(cuStreamGetCtx(second, &owner));
    EQUAL(owner, context);
    OK(cuStreamSynchronize(second));
    FAILS(in_callback, NOT_READY);
    OK(cuEventElapsedTime(&milliseconds, begun, ended));
    TRUE(milliseconds > 0);
    OK(cuCtxPushCurrent(context));
    OK(launch(add, 1, first, data, 4));
    OK(cuCtxRecordEvent(context, ended));
    OK(cuCtxWaitEvent(context, ended));
    EQUAL(fetch(data), 7);
}

/* Holds a stream until the word that it returns is set. */
static volatile uint32_t *hold(CUstream stream) {
    uint32_t *flag;
    OK(cuMemAllocHost((void **)&flag, sizeof *flag));
    *flag = 0;
    OK(cuStreamWaitValue32(stream, (CUdeviceptr)flag, 1, CU_STREAM_WAIT_VALUE_EQ));
    return flag;
}

static CUevent new_event(void) {
    CUevent event;
    OK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    return event;
}

CASE(context_events) {
    CUcontext first = start();
    CUstream gone = new_stream();
    CUevent event = new_event();
    CUdeviceptr data = zeroed(8);
    volatile uint32_t *flag = hold(gone);
    OK(cuMemsetD32Async(data, 5, 1, gone));
    OK(cuStreamDestroy(gone));
    OK(cuCtxRecordEvent(first, event));
    FAILS(cuEventQuery(event), NOT_READY);

    CUcontext second = start();
    FAILS(cuCtxRecordEvent(second, event), INVALID_HANDLE);
    OK(cuCtxWaitEvent(second, event));
    CUstream later = new_stream();
    OK(cuMemcpyDtoDAsync(data + 4, data, 4, later));
    FAILS(cuStreamQuery(later), NOT_READY);
    *flag = 1;
    OK(cuStreamSynchronize(later));
    EQUAL(fetch(data + 4), 5);
}

static CUgreenCtx new_green(CUdevResource *sets, unsigned count) {
    CUdevResourceDesc descriptor;
    CUgreenCtx green;
    OK(cuDevResourceGenerateDesc(&descriptor, sets, count));
    FAILS(cuGreenCtxCreate(&green, descriptor, 0, 0), INVALID_VALUE);
    OK(cuGreenCtxCreate(&green, descriptor, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    return green;
}

CASE(green_contexts) {
    CUdevResource whole, sets[2], rest, found;
    unsigned count;
    OK(cuInit(0));
    OK(cuDeviceGetDevResource(0, &whole, CU_DEV_RESOURCE_TYPE_SM));
    OK(cuDevSmResourceSplitByCount(NULL, &count, &whole, NULL, 0, 10));
    TRUE(whole.sm.smCount == 132 && count == 8);
    count = 2;
    OK(cuDevSmResourceSplitByCount(sets, &count, &whole, &rest, 0, 10));
    TRUE(count == 2 && sets[1].sm.smCount == 16 && rest.sm.smCount == 100);
    FAILS(cuDevSmResourceSplitByCount(NULL, &count, &rest, NULL, 0, 8), INVALID_RESOURCE_CONFIGURATION);
    OK(cuDevResourceGenerateDesc(&(CUdevResourceDesc){0}, (CUdevResource[]){rest, rest}, 2));
    CUgreenCtx small = new_green(sets, 2), large = new_green(&rest, 1), owner;

    /* Memory, modules and events are the primary context's. */
    CUcontext view, primary, seen;
    OK(cuCtxFromGreenCtx(&view, small));
    OK(cuCtxSetCurrent(view));
    FAILS(cuCtxGetDevResource(NULL, &found, CU_DEV_RESOURCE_TYPE_SM), INVALID_CONTEXT);
    OK(cuCtxGetDevResource(view, &found, CU_DEV_RESOURCE_TYPE_SM));
    EQUAL(found.sm.smCount, 32);
    CUfunction add = kernel("add");
    CUdeviceptr data = zeroed(4);
    CUevent event = new_event();
    CUstream in_small = new_stream(), in_large;
    void *arguments[] = {&data, &(int){0}};
    FAILS(cuLaunchCooperativeKernel(add, 32 * 32 + 1, 1, 1, 1, 1, 1, 0, NULL, arguments),
          COOPERATIVE_LAUNCH_TOO_LARGE);
    OK(cuCtxGetCurrent(&seen));
    EQUAL(seen, view);
    OK(cuDevicePrimaryCtxRetain(&primary, 0));
    OK(cuCtxSetCurrent(primary));
    OK(cuStreamGetCtx_v2(in_small, &seen, &owner));
    TRUE(seen == primary && owner == small);
    OK(cuGreenCtxStreamCreate(&in_large, large, CU_STREAM_NON_BLOCKING, 0));

    /* An event stands for the work of one of them, and holds back the other. */
    volatile uint32_t *flag = hold(in_small);
    OK(cuMemsetD32Async(data, 40, 1, in_small));
    OK(cuGreenCtxRecordEvent(large, event));
    OK(cuEventSynchronize(event));
    OK(cuGreenCtxRecordEvent(small, event));
    OK(cuGreenCtxWaitEvent(large, event));
    OK(launch(add, 1, in_large, data, 2));
    FAILS(cuStreamQuery(in_large), NOT_READY);
    *flag = 1;
    OK(cuStreamSynchronize(in_large));
    EQUAL(fetch(data), 42);

    OK(cuGreenCtxDestroy(small));
    FAILS(cuStreamQuery(in_small), CONTEXT_IS_DESTROYED);
    FAILS(cuCtxSetCurrent(view), INVALID_CONTEXT);
    OK(cuDevicePrimaryCtxRelease(0));
    EQUAL(fetch(data), 42);
    FAILS(cuDevicePrimaryCtxReset(0), NOT_PERMITTED);
    OK(cuGreenCtxDestroy(large));
}

CASE(stream_values) {
    start();
    CUfunction add = kernel("add"); /* On a GPU, loading it later would wait for the waiter. */
    CUstream waiter = new_stream(), writer = new_stream();
    uint32_t *flag;
    OK(cuMemAllocHost((void **)&flag, sizeof *flag));
    CUdeviceptr word = zeroed(8), data = zeroed(4);
    *flag = UINT32_MAX - 1; /* Which comes before 3, as the count wraps. */
    FAILS(cuStreamWriteValue64(writer, word + 4, 0, 0), INVALID_VALUE);
    OK(cuStreamWaitValue64(waiter, word, UINT64_C(5) << 32, CU_STREAM_WAIT_VALUE_EQ));
    OK(launch(add, 1, waiter, data, 1));
    OK(cuStreamWaitValue32(writer, (CUdeviceptr)flag, 3, CU_STREAM_WAIT_VALUE_GEQ));
    OK(cuStreamWriteValue64(writer, word, UINT64_C(5) << 32, 0));
    FAILS(cuStreamQuery(writer), NOT_READY);
    EQUAL(fetch(data), 0);
    __atomic_store_n(flag, 4, __ATOMIC_RELEASE);
    OK(cuStreamSynchronize(waiter));
    EQUAL(fetch(data), 1);
}

static int run(CUgraphExec executable, const int *result) {
    OK(cuGraphLaunch(executable, NULL));
    OK(cuStreamSynchronize(NULL));
    return *result;
}

CASE(value_nodes) {
    CUcontext context = start();
    CUstream stream = new_stream();
    CUdeviceptr data = zeroed(4);
    CUgraph graph;
    CUgraphExec executable;
    CUfunction add = kernel("add");
    CUgraphNode first, last;
    CUgraphNodeType type;
    CUDA_BATCH_MEM_OP_NODE_PARAMS back;
    int *words;
    OK(cuMemAllocHost((void **)&words, 3 * sizeof *words));
    memset(words, 0, 3 * sizeof *words);
    CUstreamBatchMemOpParams list[] = {{.waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_32, (CUdeviceptr)&words[0],
                                                      .value = 1, CU_STREAM_WAIT_VALUE_EQ}},
                                       {.writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, data, .value = 40}}};
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cuStreamBatchMemOp(stream, 2, list, 0));
    OK(launch(add, 1, stream, data, 2));
    OK(cuMemcpyDtoHAsync(&words[1], data, 4, stream));
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphGetRootNodes(graph, &first, &(size_t){1}));
    OK(cuGraphNodeGetType(first, &type));
    EQUAL(type, CU_GRAPH_NODE_TYPE_BATCH_MEM_OP);
    OK(cuGraphBatchMemOpNodeGetParams(first, &back));
    TRUE(back.ctx == context && back.count == 2 && back.paramArray[1].writeValue.value == 40);
    CUstreamBatchMemOpParams mark = {
        .writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, (CUdeviceptr)&words[2], .value = 6}};
    CUgraphNodeParams general = {CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, .memOp = {context, 1, &mark, 0}};
    OK(cuGraphAddNode(&last, graph, &first, NULL, 1, &general));
    mark.writeValue.value = 7;
    OK(cuGraphNodeSetParams(last, &general));

    OK(cuGraphInstantiate(&executable, graph, 0));
    OK(cuGraphLaunch(executable, stream));
    FAILS(cuStreamQuery(stream), NOT_READY);
    EQUAL(fetch(data), 0);
    __atomic_store_n(&words[0], 1, __ATOMIC_RELEASE);
    OK(cuStreamSynchronize(stream));
    TRUE(words[1] == 42 && words[2] == 7);
    list[1].writeValue.value = 50;
    CUDA_BATCH_MEM_OP_NODE_PARAMS changed = {context, 1, list, 0};
    FAILS(cuGraphExecBatchMemOpNodeSetParams(executable, first, &changed), INVALID_VALUE);
    changed.count = 2;
    OK(cuGraphExecBatchMemOpNodeSetParams(executable, first, &changed));
    EQUAL(run(executable, &words[1]), 52);
}

CASE(graph_nodes) {
    CUcontext context = start();
    CUgraph graph;
    CUgraphExec executable;
    CUgraphNode nodes[5];
    int value = 2, result = 0;
    OK(cuGraphCreate(&graph, 0));
    CUgraphNodeParams allocation = {.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC};
    allocation.alloc.poolProps = (CUmemPoolProps){.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                                  .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    allocation.alloc.bytesize = 8;
    OK(cuGraphAddNode(&nodes[0], graph, NULL, NULL, 0, &allocation));
    CUdeviceptr data = allocation.alloc.dptr;
    CUDA_KERNEL_NODE_PARAMS add =
                                {kernel("add"), 1, 1, 1, 2, 1, 1, .kernelParams = (void *[]){&data, &value}},
                            add_back;
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                          .srcDevice = data,
                          .srcXInBytes = 4,
                          .dstMemoryType = CU_MEMORYTYPE_HOST,
                          .dstHost = &result,
                          .WidthInBytes = 4,
                          .Height = 1,
                          .Depth = 1},
                  copy_back;
    OK(cuGraphAddMemsetNode(&nodes[1], graph, &nodes[0], 1, &(CUDA_MEMSET_NODE_PARAMS){data, 0, 40, 4, 2, 1},
                            context));
    OK(cuGraphAddKernelNode(&nodes[2], graph, &nodes[1], 1, &add));
    OK(cuGraphAddMemcpyNode(&nodes[3], graph, &nodes[2], 1, &copy, context));
    OK(cuGraphAddMemFreeNode(&nodes[4], graph, &nodes[3], 1, data));
    OK(cuGraphKernelNodeGetParams(nodes[2], &add_back));
    TRUE(add_back.func == add.func && add_back.ctx == context && *(int *)add_back.kernelParams[1] == 2);
    OK(cuGraphMemcpyNodeGetParams(nodes[3], &copy_back));
    TRUE(copy_back.srcDevice == data && copy_back.srcXInBytes == 4 && copy_back.dstHost == &result &&
         copy_back.dstMemoryType == CU_MEMORYTYPE_HOST);
    OK(cuGraphInstantiate(&executable, graph, 0));
    EQUAL(run(executable, &result), 42);
    value = 5;
    OK(cuGraphExecKernelNodeSetParams(executable, nodes[2], &add));
    EQUAL(run(executable, &result), 45);
}

CASE(capture) {
    CUcontext context = start();
    CUstream stream = new_stream();
    CUfunction add = kernel("add");
    CUdeviceptr data = zeroed(4), other;
    CUgraph graph, body;
    CUgraphExec executable;
    CUgraphNode node;
    int *result;
    OK(cuMemAllocHost((void **)&result, sizeof *result));
    OK(cuGraphCreate(&graph, 0));
    CUgraphNodeParams branch = {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
    branch.conditional =
        (CUDA_CONDITIONAL_NODE_PARAMS){.type = CU_GRAPH_COND_TYPE_IF, .size = 1, .ctx = context};
    OK(cuGraphConditionalHandleCreate(&branch.conditional.handle, graph, context, 1,
                                      CU_GRAPH_COND_ASSIGN_DEFAULT));
    OK(cuGraphAddNode(&node, graph, NULL, NULL, 0, &branch));
    OK(cuStreamBeginCaptureToGraph(stream, branch.conditional.phGraph_out[0], NULL, NULL, 0,
                                   CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(launch(add, 1, stream, data, 3));
    OK(cuMemcpyDtoHAsync(result, data, sizeof *result, stream));
    OK(cuStreamEndCapture(stream, &body));
    OK(cuGraphInstantiate(&executable, graph, 0));
    EQUAL(run(executable, result), 3);
    EQUAL(run(executable, result), 6);

    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    FAILS(cuMemAlloc(&other, 4), STREAM_CAPTURE_UNSUPPORTED);
    FAILS(cuStreamEndCapture(stream, &body), STREAM_CAPTURE_INVALIDATED);
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    FAILS(cuStreamSynchronize(stream), STREAM_CAPTURE_UNSUPPORTED);
}
