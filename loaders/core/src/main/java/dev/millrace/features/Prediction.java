package dev.millrace.features;

import java.util.Map;

/**
 * A model's answer for one row.
 *
 * @param value the likeliest class, as the data writes it, or a {@code Double} in the label's own unit
 * @param probabilities each class's, by name and in order; empty for a quantity
 */
public record Prediction(Object value, Map<String, Double> probabilities) {}
