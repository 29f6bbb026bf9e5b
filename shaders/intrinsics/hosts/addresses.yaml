Buffers:
  - { Name: Words, Format: UInt32, Data: [10, 11, 12, 13, 14, 15, 16, 17] }
PushConstants: [{ Values: [{ AddressOf: Words }] }]
DescriptorSets:
