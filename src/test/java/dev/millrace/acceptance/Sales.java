package dev.millrace.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.gpu.TableModel;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.LongFunction;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Rows whose label follows from their price and their shop, with a few ways to go wrong. */
final class Sales {
    private Sales() {}

    static Map<String, Object> row(long number) {
        SplittableRandom random = new SplittableRandom(number);
        double price = Math.exp(random.nextGaussian());
        int shop = random.nextInt(6);
        Map<String, Object> row = new HashMap<>(Map.of(
                "price",
                price,
                "shop",
                "s" + shop,
                "heat",
                random.nextGaussian(),
                "rebate",
                random.nextInt(10) == 0 ? random.nextDouble() : 0.0));
        row.put(
                "sold",
                random.nextDouble() < 1 / (1 + Math.exp(6 * Math.log(price) + 3 * (shop % 2) - 1)) ? "yes" : "no");
        return row;
    }

    static Map<String, Object> with(long number, String column, Object value) {
        Map<String, Object> row = row(number);
        row.put(column, value);
        return row;
    }

    static Map<String, Object> flipped(long number) {
        return with(number, "sold", row(number).get("sold").equals("yes") ? "no" : "yes");
    }

    static DataLoader rows(long from, int count, LongFunction<Map<String, Object>> row) {
        return DataLoader.from(Dataset.byRow(count, index -> row.apply(from + index)))
                .batchSize(128)
                .build();
    }

    static Features features() {
        return rows(0, 5000, Sales::row).fit(FeaturePlan.predicting("sold"));
    }

    static double logLossOf(Path snapshot) {
        try (TableModel served = TableModel.load(snapshot)) {
            return served.score(rows(1L << 40, 5000, Sales::row)).get("logLoss");
        }
    }

    static void send(String topic, long from, long to, LongFunction<Map<String, Object>> row) {
        ObjectMapper json = new ObjectMapper();
        try (var producer = Topics.BROKER.producer(Map.of())) {
            for (long number = from; number < to; number++) {
                var unused = producer.send(new ProducerRecord<>(
                        topic,
                        (int) (number % 2),
                        timeOf(number).toEpochMilli(),
                        null,
                        json.valueToTree(row.apply(number)).toString().getBytes(UTF_8)));
            }
        }
    }

    /** Ten records come in a second. */
    static Instant timeOf(long number) {
        return Instant.parse("2026-01-01T00:00:00Z").plusMillis(100 * number);
    }

    static String topic() {
        return Topics.create(2, 0, Map.of("retention.ms", "-1"));
    }

    static KafkaSource<Map<String, Object>> source(String... topics) {
        return KafkaSource.topic(Topics.BROKER.bootstrap(), topics[0], topics)
                .untilEnd()
                .json();
    }

    static DataLoader loader(String... topics) {
        return DataLoader.from(source(topics)).batchSize(128).build();
    }
}
