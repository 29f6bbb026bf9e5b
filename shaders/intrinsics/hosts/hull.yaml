Buffers:
  - { Name: Seeds, Format: Float32, Stride: 4, Data: [1] }
  - { Name: Target, Format: Float32, Channels: 4, FillSize: 16, OutputProps: { Width: 1, Height: 1 } }
Bindings:
  VertexBuffer: Seeds
  VertexAttributes: [{ Name: SEED, Format: Float32 }]
  Topology: PatchList
  PatchControlPoints: 1
  RenderTarget: Target
DescriptorSets:
