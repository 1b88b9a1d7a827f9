"""What each slip is, and how to mend it."""

from attention_core.phrases import phrase

ADVICE = {
    "k_not_transposed": phrase(
        "K is not transposed. A score is a row of Q times a row of K, so multiply Q by K with its last two axes "
        "swapped: k.mT does that in both NumPy and PyTorch."
    ),
    "q_transposed": phrase("Q is transposed in place of K. The scores are Q Kᵀ, with one row for each query."),
    "q_and_k_swapped": phrase("Q and K have changed places. The scores are Q Kᵀ, with one row for each query."),
    "elementwise": phrase("Q and K are multiplied cell by cell. The scores are a matrix product: use @, not *."),
    "no_scaling": phrase("The scores are not scaled. Divide them by √dₖ before the softmax, where dₖ is K's width."),
    "scaled_by_d": phrase("The scores are divided by dₖ. Divide them by its square root."),
    "scaled_by_v_width": phrase("The scale comes from V's width. Take it from K's: dₖ is k.shape[-1]."),
    "scaled_by_length": phrase("The scale comes from the number of tokens. Take it from K's width: dₖ is k.shape[-1]."),
    "multiplied": phrase("The scores are multiplied by √dₖ. Divide them by it."),
    "fixed_scale": phrase("The scale is a fixed number. Take it from the input: dₖ is k.shape[-1]."),
    "scaled_late": phrase("The division by √dₖ comes after the softmax. It belongs before, on the scores."),
    "softmax_axis": phrase(
        "The softmax runs along the wrong axis, so each column sums to 1. Each query's row should: use the last axis."
    ),
    "softmax_of_all": phrase(
        "The softmax runs over the whole matrix. Each query's row should sum to 1 by itself: use the last axis."
    ),
    "no_softmax": phrase("There is no softmax. Take exp of each score, and divide each row by its sum."),
    "keepdims": phrase(
        "A row's sum or maximum has lost its axis, and so is spread along the columns. Keep the axis with "
        "keepdims=True."
    ),
    "always_causal": phrase("Later keys are hidden even when there is no mask. Hide only what the mask blocks."),
    "weights_returned": phrase(
        "The function returns the weights. Return the output, weights @ V, alone or as the first of a pair."
    ),
    "weights_transposed": phrase("The weights are transposed before they mix the values. The output is weights @ V."),
    "keys_mixed": phrase("The weights mix the keys. They should mix the values: the output is weights @ V."),
    "mask_inverted": phrase("The mask is inverted. True means that the query may see the key, so block where False."),
    "mask_transposed": phrase(
        "The mask is transposed. Its rows are queries and its columns are keys, as in the scores."
    ),
    "mask_ignored": phrase("The mask has no effect. Where it is False, set the score to -inf before the softmax."),
    "mask_as_zero": phrase(
        "Blocked scores are set to 0, and exp(0) is 1, so those keys still get weight. Set them to -inf."
    ),
    "mask_added": phrase(
        "The mask is added to the scores, but it holds True and False. Where it is False, set the score to -inf."
    ),
    "mask_after_softmax": phrase(
        "The mask comes after the softmax, so the weights no longer sum to 1. Set blocked scores to -inf before it."
    ),
    "no_mask_parameter": phrase("The function takes no mask. Give it a fourth parameter, mask=None."),
    "needs_a_mask": phrase("The function is right only when it is given a mask. If mask is None, skip the masking."),
    "overflow": phrase(
        "Scores far from 0 make exp overflow or vanish. Subtract each row's own largest score first, which leaves "
        "the softmax as it is."
    ),
    "unequal_lengths": phrase(
        "The function fails when n, the number of queries, differs from m, the number of keys. The scores are n × m, "
        "and the output has n rows."
    ),
    "unequal_widths": phrase("The function fails when V's width differs from K's. The output is as wide as V."),
    "changes_inputs": phrase(
        "The function changes its inputs, so its caller's numbers are lost. Make a new array: x = x / y, not x /= y."
    ),
    "random": phrase("Two calls with the same input give different results. Switch off dropout and any other noise."),
    "not_written": phrase("The function is not written yet. Score, scale, mask, take the softmax and mix the values."),
    "no_output": phrase("The function does not return an array of numbers. End it by returning weights @ V."),
    "wrong_shape": phrase("The output has the wrong shape. It has a row for each query, and is as wide as V."),
    "exception": phrase("The function raises an error."),
    "batch": phrase("The examples of a batch get mixed up. Work on the last two axes only."),
    "unknown": phrase(
        "The output is wrong, and none of the usual slips explains it. Work this case by hand, and compare each step "
        "with attention_core.attend(q, k, v, mask)."
    ),
}
