// === -T cs_6_6
globallycoherent RWByteAddressBuffer Shared[2];
RWByteAddressBuffer Plain;
struct Both { globallycoherent RWByteAddressBuffer coherent; RWByteAddressBuffer plain; };
globallycoherent RWByteAddressBuffer pretend() { return Plain; }
void signal(globallycoherent RWByteAddressBuffer flags) { flags.Store(0, 1); }
[numthreads(1, 1, 1)] void main() {
  RWByteAddressBuffer lost = Shared[1];
  signal(Plain);
  Both both;
  both.plain = pretend();

  both.coherent = Shared[0];
  both.plain = ResourceDescriptorHeap[0];
  signal(ResourceDescriptorHeap[1]);
  signal(both.coherent);
}
