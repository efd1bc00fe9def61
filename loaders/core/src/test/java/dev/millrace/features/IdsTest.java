package dev.millrace.features;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class IdsTest {
    private static DataLoader rows(int count, LongFunction<Map<String, ?>> row) {
        return DataLoader.from(Dataset.byRow(count, row::apply)).batchSize(100).build();
    }

    @Property(tries = 300, seed = "18")
    void aWholeNumber_isItsOwnKey_howeverItIsWritten_andNoOtherTextIs(@ForAll long number) {
        long key = Hashing.idKey(number);

        assertThat(key).isNotEqualTo(Encoding.NO_ID).isEqualTo(Hashing.idKey(Long.toString(number)));
        assertThat(Hashing.idKey(number + ".0") == number).isEqualTo(number != Encoding.NO_ID);
        assertThat(key == number).isEqualTo(number != Encoding.NO_ID);
        assertThat(Stream.of(
                                "0" + number,
                                "+" + number,
                                number + " ",
                                number + "0000000000000000000x",
                                "-",
                                "",
                                "-0",
                                "9223372036854775808")
                        .map(Hashing::idKey))
                .doesNotContain(key)
                .doesNotHaveDuplicates();
    }

    @Test
    void ids_areRecognised_andThePlainFeaturesStayAsTheyWere() {
        Features plain = rows(
                        1000,
                        id -> Map.of(
                                "user",
                                "u" + id % 300,
                                "user_id",
                                id % 200,
                                "itemId",
                                id % 150,
                                "paid",
                                id % 200,
                                "id",
                                id,
                                "token",
                                "t" + id,
                                "device",
                                "d" + id % 3,
                                "seen",
                                LongStream.range(0, id % 4)
                                        .map(back -> id - back)
                                        .boxed()
                                        .toList(),
                                "y",
                                id % 2))
                .fit(FeaturePlan.predicting("y"));
        Features withIds = Features.fromJson(plain.toJson()).withIds();

        assertThat(plain.inputs()).containsExactly("features");
        assertThat(plain.width()).isEqualTo(2 * 256 + 4 + 5);
        assertThat(withIds.idColumns()).containsExactlyInAnyOrder("user", "user_id", "itemId", "seen");
        assertThat(withIds.width()).isEqualTo(1 + 5);
        assertThat(withIds.describe().get("id")).contains("nearly every value is different");
        assertThat(withIds.withIds()).isEqualTo(withIds).isNotEqualTo(plain);
        Map<String, Tensor> encoded = withIds.encodeRequests(
                List.of(Map.of("user", "new", "paid", 1, "seen", List.of(5, 6)), Map.of("user_id", 9.0, "paid", 1)));
        assertThat(encoded.get("user").toLongArray()).containsExactly(Hashing.idKey("new"), Encoding.NO_ID);
        assertThat(encoded.get("user_id").toLongArray()).containsExactly(Encoding.NO_ID, 9);
        assertThat(encoded.get("seen").toLongArray()).containsExactly(5, 6, Encoding.NO_ID, Encoding.NO_ID);
    }

    @Test
    void inAWarmUp_textThatHasNotRepeatedYet_isAnIdUnlessItIsATime_andTheUserDecides() {
        DataLoader rows = rows(
                1000,
                id -> Map.of(
                        "user",
                        "u" + id,
                        "at",
                        Instant.ofEpochSecond(id).toString(),
                        "shop_id",
                        id % 9,
                        "zip",
                        id % 9,
                        "y",
                        id % 2));
        FeaturePlan plan = FeaturePlan.predicting("y");

        assertThat(rows.fit(plan, 500).withIds().idColumns()).containsExactlyInAnyOrder("user", "shop_id");
        assertThat(rows.fit(
                                plan.drop("user")
                                        .with("shop_id", Encoding.standardized())
                                        .with("zip", Encoding.ids()),
                                500)
                        .withIds()
                        .idColumns())
                .containsExactly("zip");
    }

    @Test
    void aWarmUpWithOneClass_readsOn_unlessTheClassesAreKnown() {
        DataLoader rows = rows(
                1000,
                id -> Map.of(
                        "x",
                        id,
                        "text",
                        id < 650 ? "no" : "yes",
                        "number",
                        id < 650 ? 0 : 1,
                        "flag",
                        id >= 650,
                        "spent",
                        id >= 650 && id % 5 == 0 ? id : 0));

        assertThat(rows.fit(FeaturePlan.predicting("spent"), 100).classCount()).isZero();

        assertThat(rows.fit(FeaturePlan.predicting("text"), 100).classRows()).containsExactly(650L, 50L);
        assertThat(rows.fit(FeaturePlan.predicting("text").classes(2), 100).classNames())
                .containsExactly("no", "yes");
        assertThat(rows.fit(FeaturePlan.predicting("number"), 100).fittedRows()).isEqualTo(700);
        assertThat(rows.fit(FeaturePlan.predicting("number").classes(2), 100).classRows())
                .containsExactly(100L, 0L);
        assertThat(rows.fit(FeaturePlan.predicting("flag"), 100).classRows()).containsExactly(100L, 0L);
    }

    @Test
    void aLabelInDoubt_isAsked() {
        DataLoader rows = rows(260, id -> Map.of("x", id, "letter", id % 26, "age", 18 + id % 26));

        assertThatThrownBy(() -> rows.fit(FeaturePlan.predicting("letter")))
                .hasMessageContainingAll("exactly the numbers from 0 to 25", "classes(26) or regression()");
        assertThat(rows.fit(FeaturePlan.predicting("letter").classes(26)).classCount())
                .isEqualTo(26);
        assertThat(rows.fit(FeaturePlan.predicting("letter").regression()).classCount())
                .isZero();
        assertThat(rows.fit(FeaturePlan.predicting("age")).classCount()).isZero();
    }

    @Test
    void idsThatWentThroughFloats_areIds_andTimesAsTextCanBeTimes() {
        Features features = rows(
                        1000,
                        id -> Map.of(
                                "user_id",
                                id == 5 ? Double.NaN : id % 200,
                                "score_id",
                                id % 200 / 8.0,
                                "at",
                                Instant.ofEpochSecond(id).toString(),
                                "y",
                                id % 2))
                .fit(FeaturePlan.predicting("y").with("at", Encoding.time()))
                .withIds();

        assertThat(features.idColumns()).containsExactly("user_id");
        assertThat(features.encodeRequests(
                        List.of(Map.of("user_id", 1, "score_id", 1, "at", Instant.ofEpochSecond(9)))))
                .isEqualTo(features.encodeRequests(
                        List.of(Map.of("user_id", "1.0", "score_id", 1, "at", "1970-01-01T00:00:09Z"))));
    }

    @Test
    void theRarerClass_isNeverTheOneThatIsThinnedOut() {
        DataLoader rows = rows(100, id -> Map.of("x", id, "y", id % 10 == 0 ? "click" : "none"));

        assertThatThrownBy(() -> rows.fit(FeaturePlan.predicting("y")).keepingNegatives(0.1))
                .hasMessageContaining("\"click\" is the rarer");
        assertThat(rows.fit(FeaturePlan.predicting("y").classes(List.of("none", "click")))
                        .keepingNegatives(0.1)
                        .isWeighted())
                .isTrue();
    }

    @Test
    void weights_areNoInput_andABadOneIsABadRecord() {
        Features features = rows(4, id -> Map.of("x", id, "w", 100 * id, "y", id % 2))
                .fit(FeaturePlan.predicting("y").weightedBy("w"));

        assertThat(features.columns()).containsExactly("x");
        assertThat(features.keepingNegatives(0.25)
                        .encode(Rows.of(Map.of("x", new long[2], "w", new long[] {300, 300}, "y", new long[] {0, 1})))
                        .get(Features.WEIGHT)
                        .toFloatArray())
                .containsExactly(8, 2);
        assertThatThrownBy(() ->
                        features.encode(Rows.of(Map.of("x", new long[2], "w", new long[] {1, -1}, "y", new long[2]))))
                .hasMessageContainingAll("row 1", "a weight must be from 0");
        assertThat(features.withoutLabel().encode(Rows.of(Map.of("x", new long[2]))))
                .containsOnlyKeys("features");
    }

    @Test
    void heldOutRows_areTheRest_inEveryEpoch() {
        Dataset<Long> ids = Dataset.byRow(2000, id -> id);
        Function<LoaderBuilder<Long>, List<Long>> read = rows -> {
            List<Long> all = new ArrayList<>();
            try (Run run = rows.build().open(3)) {
                run.forEach(batch ->
                        Arrays.stream(batch.column("value").toLongArray()).forEach(all::add));
            }
            return all;
        };
        List<Long> held = read.apply(DataLoader.from(ids).onlyHeldOut(0.2));

        assertThat(held).hasSizeBetween(350, 450);
        assertThat(read.apply(DataLoader.from(ids).shuffle(1).exceptHeldOut(0.2)))
                .hasSize(2000 - held.size())
                .doesNotContainAnyElementsOf(held);
    }
}
