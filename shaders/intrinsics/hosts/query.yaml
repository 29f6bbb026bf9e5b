Buffers:
  # The second triangle and the second box are the ones that rays hit.
  - { Name: Corners, Format: Float32, Stride: 12, Data: [9, 9, 0, 9, 8, 0, 8, 9, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0] }
  - { Name: Bounds, Format: Float32, Stride: 24, Data: [8, 8, 8, 9, 9, 9, 0, 0, -1, 1, 1, 1] }
AccelerationStructures:
  BLAS:
    - { Name: Triangles, Triangles: [{ VertexBuffer: Corners, VertexCount: 6, VertexStride: 12 }] }
    - { Name: Boxes, AABBs: [{ AABBBuffer: Bounds, AABBCount: 2, AABBStride: 24 }] }
  TLAS:
    - Name: Scene
      Instances:
        - { BLAS: Boxes, InstanceID: 30, Transform: [1, 0, 0, -50, 0, 1, 0, 0, 0, 0, 1, 0] }
        - { BLAS: Boxes, InstanceID: 40, Transform: [1, 0, 0, -90, 0, 1, 0, 0, 0, 0, 1, 0] }
        - BLAS: Triangles
          InstanceID: 20
          InstanceContributionToHitGroupIndex: 7
          Transform: [4, 0, 0, 8, 0, 8, 0, 24, 0, 0, 2, 10]
DescriptorSets:
  - Resources:
      - { Name: Scene, Kind: AccelerationStructure, DirectXBinding: { Register: 0 } }
