Buffers:
DescriptorSets:
