// The calls whose signatures CUDA 13 changed, in both of their forms in CUDA 12.
#include <cuda_runtime.h>

#include <cstdio>

#define C(...) printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName(__VA_ARGS__))

#if CUDART_VERSION < 13000
__global__ void append(int *p, int digit) { *p = *p * 10 + digit; }

int main() {
    int *number;
    cudaStream_t stream;
    cudaMallocHost(&number, sizeof *number);
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    append<<<1, 1, 0, stream>>>(number, 1);

    cudaStreamCaptureStatus status;
    cudaGraph_t graph;
    const cudaGraphNode_t *frontier;
    const cudaGraphEdgeData *frontier_data;
    cudaGraphEdgeData programmatic = {1, 0, 1}, data[4];
    size_t count;
    C(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &frontier, &count));
    cudaGraphNode_t first = frontier[0], empty, last, from[4], to[4];
    C(cudaStreamUpdateCaptureDependencies(stream, nullptr, 0, cudaStreamSetCaptureDependencies));
    C(cudaStreamUpdateCaptureDependencies_v2(stream, &first, &programmatic, 1, 0));
    C(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &frontier, &count));
    C(cudaStreamGetCaptureInfo_v3(stream, &status, nullptr, &graph, &frontier, &frontier_data, &count));
    printf("%zu dependency, of type %d\n", count, frontier_data[0].type);
    append<<<1, 1, 0, stream>>>(number, 2);
    C(cudaStreamEndCapture(stream, &graph));

    cudaGraphNodeParams parameters = {cudaGraphNodeTypeEmpty};
    C(cudaGraphAddNode(&empty, graph, &first, 1, &parameters));
    C(cudaGraphAddNode_v2(&last, graph, &empty, nullptr, 1, &parameters));
    C(cudaGraphAddDependencies(graph, &first, &last, 1));
    C(cudaGraphRemoveDependencies_v2(graph, &first, &last, nullptr, 1));
    C(cudaGraphAddDependencies_v2(graph, &first, &last, nullptr, 1));
    C(cudaGraphRemoveDependencies(graph, &empty, &last, 1));
    C(cudaGraphGetEdges(graph, from, to, &(count = 4)));
    C(cudaGraphGetEdges_v2(graph, from, to, data, &(count = 4)));
    printf("%zu edges\n", count);
    C(cudaGraphNodeGetDependencies(last, from, &(count = 4)));
    C(cudaGraphNodeGetDependencies_v2(last, to, data, &(count = 4)));
    printf("%zu dependency, the first node: %d\n", count, from[0] == first && to[0] == first);
    C(cudaGraphNodeGetDependentNodes(first, nullptr, &count));
    C(cudaGraphNodeGetDependentNodes_v2(first, to, data, &count));
    printf("%zu dependents\n", count);

    cudaGraphExec_t executable;
    C(cudaGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    *number = 0;
    C(cudaGraphLaunch(executable, stream));
    C(cudaStreamSynchronize(stream));
    printf("%d\n", *number);
}
#endif
