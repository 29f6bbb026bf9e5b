Buffers:
  - { Name: Corners, Format: Float32, Stride: 8, Data: [-1, -1, 4, -1, -1, 4] }
  - { Name: Target, Format: Float32, Channels: 4, FillSize: 32, OutputProps: { Width: 2 } }
  - { Name: Colour, Format: Float32, Channels: 4, Data: [1, 2, 3, 4, 5, 6, 7, 8], OutputProps: { Width: 2 } }
  - { Name: Words, Format: Int32, Channels: 2, Data: [-1, 2, -3, 4], OutputProps: { Width: 2 } }
Bindings:
  VertexBuffer: Corners
  VertexAttributes: [{ Name: POSITION, Format: Float32, Channels: 2 }]
  RenderTarget: Target
DescriptorSets:
  - Resources:
      - { Name: Colour, Kind: Texture2D, DirectXBinding: { Register: 0 } }
      - { Name: Words, Kind: Texture2D, DirectXBinding: { Register: 1 } }
