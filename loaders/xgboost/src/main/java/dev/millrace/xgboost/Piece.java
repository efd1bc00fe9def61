package dev.millrace.xgboost;

/**
 * One column of one batch as float32.
 *
 * @param offsets empty if every row has {@code values.length / rows} values, with NaN for missing; otherwise where each row's entries start
 * @param indices the place of each entry within the column
 */
record Piece(float[] values, int[] offsets, int[] indices) {
    static final Piece ABSENT = dense(new float[0]);

    static Piece dense(float[] values) {
        return new Piece(values, new int[0], new int[0]);
    }

    boolean isSparse() {
        return offsets.length > 0;
    }
}
