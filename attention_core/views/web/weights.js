// One head's weights from a saved layer, with NaN where masked. This is `attend` again, for long texts,
// whose Q and K are smaller than their weights.

export function headWeights(layer, head, [heads, n, m], read) {
  const allowed = read(layer.allowed);
  const weights = layer.weights
    ? read(layer.weights).slice(head * n * m, (head + 1) * n * m)
    : attend(layer, head, [heads, n, m], read);
  return allowed ? weights.map((weight, at) => (allowed[at] ? weight : NaN)) : weights;
}

function attend(layer, head, [heads, n, m], read) {
  const [q, k, allowed, bias, sinks] = ["q", "k", "allowed", "bias", "sinks"].map((name) => read(layer[name]));
  const width = q.length / (heads * n);
  const sharedHead = Math.floor(head / (heads / (k.length / (m * width))));
  const sink = sinks ? sinks[head] : -Infinity;
  const [weights, logits] = [new Float32Array(n * m), new Float64Array(m)];
  for (let i = 0; i < n; i++) {
    logits.fill(-Infinity);
    for (let j = 0; j < m; j++) {
      if (allowed && !allowed[i * m + j]) continue;
      const [query, key] = [(head * n + i) * width, (sharedHead * m + j) * width];
      let score = 0;
      for (let d = 0; d < width; d++) score += q[query + d] * k[key + d];
      score *= layer.scale;
      if (layer.softcap) score = layer.softcap * Math.tanh(score / layer.softcap);
      logits[j] = score + (bias ? bias[(head * n + i) * m + j] : 0);
    }
    const largest = Math.max(sink, ...logits);
    const exponentials = logits.map((logit) => Math.exp(logit - largest));
    const total = exponentials.reduce((sum, value) => sum + value, Math.exp(sink - largest));
    weights.set(exponentials.map((value) => value / total), i * m);
  }
  return weights;
}
