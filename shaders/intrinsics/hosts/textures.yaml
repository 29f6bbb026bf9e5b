# A texel's digits are its layer or depth, level, row and column. In `Image`, the first digit is the channel.
Buffers:
  - { Name: Line, Format: Float32, OutputProps: { Width: 4, MipLevels: 3 },
      Data: [0, 1, 2, 3, 100, 101, 200] }
  - { Name: Image, Format: Float32, Channels: 4, OutputProps: { Width: 4, Height: 2, MipLevels: 3 },
      Data: [0, 1000, 2000, 3000, 1, 1001, 2001, 3001, 2, 1002, 2002, 3002, 3, 1003, 2003, 3003,
             10, 1010, 2010, 3010, 11, 1011, 2011, 3011, 12, 1012, 2012, 3012, 13, 1013, 2013, 3013,
             100, 1100, 2100, 3100, 101, 1101, 2101, 3101, 200, 1200, 2200, 3200] }
  - { Name: Layers, Format: Float32, OutputProps: { Width: 4, Height: 2, Depth: 3, MipLevels: 2 },
      Data: [0, 1, 2, 3, 10, 11, 12, 13, 1000, 1001, 1002, 1003, 1010, 1011, 1012, 1013,
             2000, 2001, 2002, 2003, 2010, 2011, 2012, 2013, 100, 101, 1100, 1101, 2100, 2101] }
  - { Name: Volume, Format: Float32, OutputProps: { Width: 4, Height: 2, Depth: 3, MipLevels: 2 },
      Data: [0, 1, 2, 3, 10, 11, 12, 13, 1000, 1001, 1002, 1003, 1010, 1011, 1012, 1013,
             2000, 2001, 2002, 2003, 2010, 2011, 2012, 2013, 100, 101] }
  - { Name: Cube, Format: Float32, OutputProps: { Width: 2, Height: 2, Depth: 6, MipLevels: 2 },
      Data: [0, 1, 10, 11, 1000, 1001, 1010, 1011, 2000, 2001, 2010, 2011, 3000, 3001, 3010, 3011,
             4000, 4001, 4010, 4011, 5000, 5001, 5010, 5011, 100, 1100, 2100, 3100, 4100, 5100] }
  - { Name: Cubes, Format: Float32, OutputProps: { Width: 1, Height: 1, Depth: 12 },
      Data: [0, 1000, 2000, 3000, 4000, 5000, 6000, 7000, 8000, 9000, 10000, 11000] }
  - { Name: Depth, Format: Depth32, OutputProps: { Width: 4, Height: 2, MipLevels: 2 },
      Data: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.9] }
  - { Name: Words, Format: UInt32, OutputProps: { Width: 4, Height: 2 },
      Data: [0, 1, 2, 3, 10, 11, 12, 13] }
  - { Name: RWLine, Format: Float32, OutputProps: { Width: 4 },
      Data: [0, 1, 2, 3] }
  - { Name: RWImage, Format: Int32, Channels: 2, OutputProps: { Width: 4, Height: 2 },
      Data: [0, 0, 1, -1, 2, -2, 3, -3, 10, -10, 11, -11, 12, -12, 13, -13] }
  - { Name: RWLayers, Format: UInt32, OutputProps: { Width: 4, Height: 2, Depth: 3 },
      Data: [0, 1, 2, 3, 10, 11, 12, 13, 1000, 1001, 1002, 1003, 1010, 1011, 1012, 1013,
             2000, 2001, 2002, 2003, 2010, 2011, 2012, 2013] }
  - { Name: RWVolume, Format: UInt32, OutputProps: { Width: 4, Height: 2, Depth: 3 },
      Data: [0, 1, 2, 3, 10, 11, 12, 13, 1000, 1001, 1002, 1003, 1010, 1011, 1012, 1013,
             2000, 2001, 2002, 2003, 2010, 2011, 2012, 2013] }
Samplers:
  - { Name: Nearest, Address: Repeat, MinFilter: Nearest, MagFilter: Nearest }
  - { Name: Linear, Address: Clamp, MinFilter: Linear, MagFilter: Linear }
  - { Name: Less, Address: Repeat, MinFilter: Nearest, MagFilter: Nearest, ComparisonOp: Less }
DescriptorSets:
  - Resources:
      - { Name: Line, Kind: Texture1D, DirectXBinding: { Register: 0 } }
      - { Name: Image, Kind: Texture2D, DirectXBinding: { Register: 1 } }
      - { Name: Layers, Kind: Texture2DArray, DirectXBinding: { Register: 2 } }
      - { Name: Volume, Kind: Texture3D, DirectXBinding: { Register: 3 } }
      - { Name: Cube, Kind: TextureCube, DirectXBinding: { Register: 4 } }
      - { Name: Cubes, Kind: TextureCubeArray, DirectXBinding: { Register: 5 } }
      - { Name: Depth, Kind: Texture2D, DirectXBinding: { Register: 6 } }
      - { Name: Words, Kind: Texture2D, DirectXBinding: { Register: 7 } }
      - { Name: RWLine, Kind: RWTexture1D, DirectXBinding: { Register: 0 } }
      - { Name: RWImage, Kind: RWTexture2D, DirectXBinding: { Register: 1 } }
      - { Name: RWLayers, Kind: RWTexture2DArray, DirectXBinding: { Register: 2 } }
      - { Name: RWVolume, Kind: RWTexture3D, DirectXBinding: { Register: 3 } }
      - { Name: Nearest, Kind: Sampler, DirectXBinding: { Register: 0 } }
      - { Name: Linear, Kind: Sampler, DirectXBinding: { Register: 1 } }
      - { Name: Less, Kind: SamplerComparison, DirectXBinding: { Register: 2 } }
