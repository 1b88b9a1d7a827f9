// Reads what assets.encode wrote: a length, a JSON header, then the arrays that the header lists.

export const ARRAY_TYPES = { float32: Float32Array, uint8: Uint8Array };

export function decode(bytes) {
  const headerEnd = 4 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
  const { arrays, ...data } = JSON.parse(new TextDecoder().decode(bytes.subarray(4, headerEnd)));
  let start = bytes.byteOffset + headerEnd;
  for (const [name, type, size] of arrays) {
    // A copy, because the bytes may arrive at an offset that a Float32Array cannot start on.
    data[name] = new ARRAY_TYPES[type](bytes.buffer.slice(start, start + size));
    start += size;
  }
  return data;
}
