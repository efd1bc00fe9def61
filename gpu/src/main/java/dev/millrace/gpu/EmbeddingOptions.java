package dev.millrace.gpu;

/**
 * The settings of an {@link EmbeddingTable}. Start from {@link #DEFAULT}. All but the width may change when training resumes.
 *
 * @param width the floats in a row, up to 1,024
 * @param admitAfter how often an id must be trained on to get a row
 * @param expireAfter a row goes once it has been unused for so many steps, or up to an eighth more
 * @param memory the bytes that the table may take outside the heap, at least 1 MiB. When they are spent, the rows that were used longest ago go
 * @param learningRate of Adagrad, which is applied to each row with the gradient of the summed loss
 */
public record EmbeddingOptions(int width, int admitAfter, long expireAfter, long memory, double learningRate) {
    /** Nine floats, a row at first sight, and no expiry until the table has 1 GiB, which is some ten million ids. */
    public static final EmbeddingOptions DEFAULT = new EmbeddingOptions(9, 1, Long.MAX_VALUE, 1L << 30, 0.25);

    public EmbeddingOptions {
        require(width >= 1 && width <= 1024, "width must be from 1 to 1024", width);
        require(admitAfter >= 1 && admitAfter <= 1_000_000, "admitAfter must be from 1 to 1000000", admitAfter);
        require(expireAfter >= 1, "expireAfter must be at least 1 step", expireAfter);
        require(memory >= 1 << 20, "memory must be at least 1048576 bytes", memory);
        require(learningRate > 0 && learningRate <= 1000, "learningRate must be over 0 and at most 1000", learningRate);
    }

    public EmbeddingOptions width(int floats) {
        return new EmbeddingOptions(floats, admitAfter, expireAfter, memory, learningRate);
    }

    public EmbeddingOptions admitAfter(int sightings) {
        return new EmbeddingOptions(width, sightings, expireAfter, memory, learningRate);
    }

    public EmbeddingOptions expireAfter(long steps) {
        return new EmbeddingOptions(width, admitAfter, steps, memory, learningRate);
    }

    public EmbeddingOptions memory(long bytes) {
        return new EmbeddingOptions(width, admitAfter, expireAfter, bytes, learningRate);
    }

    public EmbeddingOptions learningRate(double rate) {
        return new EmbeddingOptions(width, admitAfter, expireAfter, memory, rate);
    }

    private static void require(boolean holds, String rule, Number value) {
        if (!holds) {
            throw new IllegalArgumentException(rule + ", got " + value);
        }
    }
}
