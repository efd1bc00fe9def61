package dev.millrace.acceptance;

import dev.millrace.features.Encoding;
import dev.millrace.features.FeaturePlan;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Row;
import dev.millrace.rows.Tensor;
import dev.millrace.sampling.internal.Seeds;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** Seeded events with a column for each way of encoding, in every format. */
final class Clicks {
    static final int ROWS = 5000;

    static final FeaturePlan PLAN = FeaturePlan.predicting("clicked")
            .with("user", Encoding.hashedCodes(1 << 20))
            .with("item", Encoding.codes(50))
            .with("shop", Encoding.hashedCodes(1000))
            .with("at", Encoding.time())
            .with("note", Encoding.words(8))
            .with("tags", Encoding.hashed(8))
            .drop("id");

    private Clicks() {}

    static List<String> lines() {
        Random random = new Random(17);
        return IntStream.range(0, ROWS)
                .mapToObj(id -> """
                {"id":%d,"user":%s,"item":"größe-%d","shop":%d,"device":%s,"price":%s,"member":%b,"at":"%s","note":"%s","tags":%s,"x":[%d,%s],"clicked":%d}""".formatted(
                        id,
                        random.nextInt(9) == 0
                                ? null
                                : "\"u" + Long.toHexString(random.nextLong() >>> random.nextInt(64)) + '"',
                        random.nextInt(80),
                        random.nextLong() >> random.nextInt(64),
                        List.of("null", "\"phone\"", "\"台式机\"").get(random.nextInt(3)),
                        random.nextInt(9) == 0 ? null : random.nextInt(9999) / 100.0,
                        random.nextBoolean(),
                        Instant.ofEpochMilli(1_700_000_000_000L + 7L * random.nextInt()),
                        List.of("Late again", "", "Größe passt, danke").get(random.nextInt(3)),
                        List.of("null", "[]", "[\"a\"]", "[\"b\",null,\"c\"]").get(random.nextInt(4)),
                        random.nextInt(9),
                        random.nextInt(9) == 0 ? null : random.nextInt(99) / 8.0,
                        random.nextInt(2)))
                .toList();
    }

    /** Returns a sum over the rows of an epoch's numbers, which ignores their order and nothing else. */
    static long checksum(DataLoader loader) {
        long sum = 0;
        try (Run run = loader.open()) {
            for (Batch batch : run) {
                for (Row row : batch.rows()) {
                    sum += Seeds.mix(
                            0,
                            row.toMap().values().stream()
                                    .mapToLong(value -> value instanceof Tensor tensor
                                            ? Arrays.hashCode(tensor.toDoubleArray())
                                            : (Long) value)
                                    .reduce(1, Seeds::mix));
                }
            }
        }
        return sum;
    }
}
