package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.features.Encoding;
import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.features.Hashing;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import dev.millrace.sampling.IndexSet;
import dev.millrace.sampling.Splits;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class FeaturesTest {
    record Visit(
            Double spend, Long age, String shop, String note, Instant at, List<String> tags, long user, String kind) {
        static Visit random(Random random) {
            return new Visit(
                    random.nextInt(5) == 0 ? null : 1000 * random.nextGaussian(),
                    random.nextInt(9) == 0 ? null : (long) random.nextInt(90),
                    random.nextInt(6) == 0 ? null : "s" + random.nextInt(4),
                    "word" + random.nextInt(50) + " and word" + random.nextInt(50),
                    Instant.ofEpochMilli(1000L * random.nextInt(1 << 30) + random.nextInt(2)),
                    random.ints(random.nextInt(4), 0, 9)
                            .mapToObj(tag -> "t" + tag)
                            .toList(),
                    random.nextInt(1000),
                    random.nextBoolean() ? "yes" : "no");
        }

        /** As a request would have it: no label, no key for a missing value, and narrower numbers. */
        Map<String, Object> request() {
            Map<String, Object> request =
                    new HashMap<>(Map.of("note", note, "at", at, "tags", tags, "user", (int) user));
            Optional.ofNullable(spend).ifPresent(value -> request.put("spend", value));
            Optional.ofNullable(age).ifPresent(value -> request.put("age", value.doubleValue()));
            Optional.ofNullable(shop).ifPresent(value -> request.put("shop", value));
            return request;
        }
    }

    private static List<Visit> visits(long seed, int count) {
        Random random = new Random(seed);
        return Stream.generate(() -> Visit.random(random)).limit(count).toList();
    }

    private static DataLoader loader(List<?> rows) {
        return DataLoader.from(Dataset.of(rows)).actorSystem(Pipelines.SYSTEM).build();
    }

    @Property(seed = "7", tries = 25)
    void aServedRowsTensors_equalItsTrainingTensors(
            @ForAll long seed, @ForAll @IntRange(min = 1, max = 40) int batchSize) {
        List<Visit> visits = visits(seed, 120);
        DataLoader raw = DataLoader.from(Dataset.of(visits))
                .shuffle(seed)
                .batchSize(batchSize)
                .actorSystem(Pipelines.SYSTEM)
                .build();
        Features features = raw.fit(FeaturePlan.predicting("kind").with("user", Encoding.codes(50)));
        Features stored = Features.fromJson(features.toJson());

        try (Run run = raw.encodedBy(features).open()) {
            for (Batch batch : run) {
                for (int row = 0; row < batch.size(); row++) {
                    Rows trained = batch.rows().subList(row, row + 1);
                    assertThat(stored.encodeRequests(
                                    List.of(visits.get((int) batch.origins().offset(row))
                                            .request())))
                            .isEqualTo(Map.of(
                                    "features",
                                    trained.column("features").toTensor(),
                                    "user",
                                    trained.column("user").toTensor()));
                }
            }
        }
    }

    @Test
    void noValidationRow_influencesWhatIsFitted() {
        List<IndexSet> parts = Splits.random(200, 1, 0.8, 0.2);
        List<Visit> changed = new ArrayList<>(visits(1, 200));
        parts.get(1)
                .forEach(row -> changed.set(
                        row.intValue(),
                        new Visit(1e12, 500L, "new", "other", Instant.EPOCH, List.of("x"), -1, "maybe")));
        Function<List<Visit>, Features> fit = rows ->
                DataLoader.from(Dataset.of(rows)).only(parts.get(0)).build().fit(FeaturePlan.predicting("kind"));

        assertThat(fit.apply(changed))
                .isEqualTo(fit.apply(visits(1, 200)))
                .isNotEqualTo(loader(changed).fit(FeaturePlan.predicting("kind")));
    }

    @Test
    void choices_followTheSchema_andCanBeSeenAndOverridden() {
        Features chosen = loader(visits(1, 300)).fit(FeaturePlan.predicting("kind"));
        Features other = loader(visits(1, 300))
                .fit(FeaturePlan.predicting("user").drop("note", "at").with("age", Encoding.oneHot(3)));

        assertThat(chosen.toString())
                .contains(
                        "spend: standardised",
                        "with a missing flag",
                        "shop: one-hot over 4",
                        "note: words hashed",
                        "at: time",
                        "tags: one-hot over 9",
                        "2 classes: no, yes");
        assertThat(chosen.width()).isEqualTo(2 + 2 + 6 + 256 + 7 + 11 + 1);
        assertThat(other.classCount()).isZero();
        assertThat(other.width()).isEqualTo(2 + 5 + 6 + 11 + 4);
        assertThatThrownBy(() ->
                        loader(visits(1, 9)).fit(FeaturePlan.predicting("kind").drop("nose")))
                .hasMessageContaining("no column \"nose\"");
    }

    record Sale(Double price, String shop, boolean sold) {}

    @Test
    void numbersAreStandardisedAndImputed_andUnseenValuesGetTheirOwnPlace() {
        Features features = loader(
                        List.of(new Sale(10.0, "a", true), new Sale(30.0, "a", false), new Sale(null, "b", true)))
                .fit(FeaturePlan.predicting("sold"));

        assertThat(features.encodeRequests(List.of(
                                new Sale(40.0, "b", true), new Sale(Double.NaN, "c", true), new Sale(null, null, true)))
                        .get("features")
                        .toNested())
                .isEqualTo(List.of(
                        List.of(2f, 0f, 0f, 0f, 0f, 1f),
                        List.of(0f, 1f, 0f, 1f, 0f, 0f),
                        List.of(0f, 1f, 1f, 0f, 0f, 0f)));
        assertThat(features.decode(new float[] {0, 0}).probabilities()).isEqualTo(Map.of("false", 0.5, "true", 0.5));
        assertThat(features.decode(new float[] {0, 1}).value()).isEqualTo(true);
        assertThatThrownBy(() -> features.encodeRequests(List.of(Map.of("price", "twelve"))))
                .hasMessageContaining("column \"price\": expected float64");
        assertThatThrownBy(() -> features.encodeRequests(List.of(Map.of("Price", 12))))
                .hasMessageContaining("lack the columns [price, shop]");

        assertThatThrownBy(() -> features.encodeRequests(
                        List.of(Map.of("price", 1, "shop", "a"), Map.of("price", 1, "Shop", "a"))))
                .hasMessageContaining("lack the columns [shop], and have the unknown [Shop]");
    }

    /** The buckets are those of scikit-learn's {@code murmurhash3_32}. */
    @Test
    void hashing_isPinned_andCodesReservePaddingAndUnknown() {
        assertThat(Stream.of("foo", "Zoë", 12345L).map(value -> Hashing.bucket(value, 1 << 20)))
                .containsExactly(670688, 971494, 332179);
        List<Map<String, Object>> rows = List.of(
                Map.of("ids", List.of(7, 7, 8, 8, 8), "user", "foo", "y", 0),
                Map.of("ids", List.of(9), "user", "foo", "y", 1));
        Features features = loader(rows)
                .fit(FeaturePlan.predicting("y")
                        .with("ids", Encoding.codes(2))
                        .with("user", Encoding.hashedCodes(1 << 20)));

        Map<String, Tensor> encoded = features.encodeRequests(rows);

        assertThat(encoded.get("ids").toLongArray())
                .containsExactly(3, 3, 2, 2, 2, Encoding.UNKNOWN, 0, 0, 0, Encoding.PADDING);
        assertThat(encoded.get("user").toLongArray()).containsOnly(1 + Hashing.bucket("foo", 1 << 20));
        assertThat(features.codeCount("ids")).isEqualTo(4);
    }

    @Test
    void aCappedVocabulary_findsTheFrequentAmongManyIds_atAnyParallelism() {
        var ids = DataLoader.from(Dataset.byRow(
                        300_000, row -> Map.of("id", row % 100 == 0 ? -(row % 300) - 1 : row, "y", row % 2)))
                .batchSize(1000);
        FeaturePlan plan = FeaturePlan.predicting("y").with("id", Encoding.codes(3));

        Features features = ids.parallelism(1).prefetch(1).build().fit(plan);

        assertThat(features).isEqualTo(ids.parallelism(4).prefetch(16).build().fit(plan));
        assertThat(features.encodeRequests(
                                List.of(Map.of("id", -1), Map.of("id", -101), Map.of("id", -201), Map.of("id", 5)))
                        .get("id")
                        .toLongArray())
                .containsExactly(2, 3, 4, 1);
    }

    @Test
    void aStream_isFittedOnAPrefixThatIsNotCommitted() {
        String topic = Topics.create(1, 100);
        var rows = DataLoader.from(Topics.source(topic).json(Topics.Event.class))
                .map(event -> Map.of("x", event.id(), "y", event.id() % 2))
                .batchSize(4)
                .build();

        assertThat(rows.fit(FeaturePlan.predicting("y"), 11).describe().get("x"))
                .contains("mean 5.000", "missing flag");
        assertThat(Topics.committed(topic)).isEmpty();
    }

    @Test
    void aTimeInARequest_mayBeIsoText_andMustBeThere() {
        Features features = DataLoader.from(
                        Dataset.byRow(30, day -> Map.of("at", LocalDate.ofEpochDay(day), "x", day, "y", day % 2)))
                .build()
                .fit(FeaturePlan.predicting("y"));
        Function<Object, Map<String, Tensor>> encoded =
                time -> features.encodeRequests(List.of(Map.of("at", time, "x", 1)));

        assertThat(Stream.of("1970-01-05", "1970-01-05T00:00", "1970-01-05T01:00+01:00")
                        .map(encoded))
                .containsOnly(encoded.apply(LocalDate.ofEpochDay(4)));
        assertThatThrownBy(() -> encoded.apply("05/01/1970")).hasMessageContaining("such as 2024-03-14");

        assertThatThrownBy(() -> encoded.apply(345_600_000L)).hasMessageContaining("whose unit is unknown");
        assertThat(features.encodeRequests(List.of(
                                Map.of("at", LocalDate.ofEpochDay(4), "x", 1), Map.of("at", "1970-01-05", "x", 1)))
                        .get("features")
                        .toNested())
                .asInstanceOf(org.assertj.core.api.InstanceOfAssertFactories.LIST)
                .satisfies(both -> assertThat(both.get(0)).isEqualTo(both.get(1)));
        assertThatThrownBy(() -> features.encodeRequests(List.of(Map.of("x", 1))))
                .hasMessageContaining("lack the columns [at]");
    }

    @Test
    void unusualColumns_getEncodingsThatTellTheirValuesApart() {
        Features features = DataLoader.from(Dataset.byRow(
                        70_000,
                        id -> Map.of(
                                "essay",
                                (id % 2 == 0 ? "good " : "poor ").repeat(41),
                                "id",
                                "u" + id,
                                "items",
                                new long[(int) (id % 3)],
                                "constant",
                                id % 2 == 0 ? 0.1 + 0.2 : 0.3,
                                "y",
                                new java.math.BigDecimal(id % 2 + ".00"))))
                .batchSize(4096)
                .build()
                .fit(FeaturePlan.predicting("y"));

        assertThat(features.describe())
                .containsEntry("essay", "words hashed into 256 buckets")
                .containsEntry("id", "left out: nearly every value is different")
                .containsEntry("items", "hashed into 256 buckets")
                .containsEntry("constant", "standardised (mean 0.3000, deviation 1.000)");
        assertThat(features.classNames()).containsExactly("0", "1");
    }

    @Test
    void oneTextAmongNumbers_isNamedAndDoesNotDropTheColumn() {
        DataLoader loader = DataLoader.from(Dataset.byRow(100, id -> Map.of("x", id == 57 ? "oops" : id, "y", id % 2)))
                .batchSize(10)
                .build();

        assertThatThrownBy(() -> loader.fit(FeaturePlan.predicting("y")))
                .hasMessageContainingAll("\"x\"", "57", "columnType");
    }

    @Test
    void manyRows_areFittedAlikeInAnyBatches_alsoWithAColumnThatComesLate() {
        var rows = Dataset.byRow(
                150_000,
                row -> row < 100_000
                        ? Map.of("x", Math.sqrt(row), "shop", "s" + row % 7, "y", row % 2)
                        : Map.of("x", Math.sqrt(row), "shop", "s" + row % 7, "y", row % 2, "late", 2.0 * (row % 2)));
        Features features = DataLoader.from(rows).batchSize(1000).build().fit(FeaturePlan.predicting("y"));

        assertThat(features.describe().get("late")).contains("mean 1.000, deviation 1.000");
        assertThat(features.describe().get("x")).contains("mean 258.2");
        assertThat(features.toJson())
                .isEqualTo(DataLoader.from(rows)
                        .batchSize(70_000)
                        .build()
                        .fit(FeaturePlan.predicting("y"))
                        .toJson());
    }
}
