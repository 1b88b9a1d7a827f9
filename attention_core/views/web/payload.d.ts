export const ARRAY_TYPES: { float32: Float32ArrayConstructor; uint8: Uint8ArrayConstructor };
export function decode<Data>(bytes: Uint8Array): Data;
