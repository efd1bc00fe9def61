package dev.millrace.rows.internal.collate;

import static java.util.Arrays.asList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.rows.Collation;
import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Csr;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Padding;
import dev.millrace.rows.Rows;
import dev.millrace.rows.SparseVector;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.Vocabulary;
import dev.millrace.rows.internal.storage.Limits;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TimeZone;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One test for each kind of value. */
class CollatorTest {
    private static Rows rows(Object... values) {
        return Collator.standard().toRows(asList(values));
    }

    private static Column column(Object... values) {
        return rows(Stream.of(values)
                        .map(value -> Collections.singletonMap("c", value))
                        .toArray())
                .column("c");
    }

    private static Column declared(ColumnType type, Object... values) {
        return new Collator(Collation.INFERRED.withColumn("value", type))
                .toRows(asList(values))
                .column("value");
    }

    enum Colour {
        RED,
        GREEN
    }

    @Test
    void boxedWholeNumbers_areInt64UnlessTyped() {
        record Typed(
                byte a, short b, int c, Integer d, Long e, float f, boolean g, int[] h, List<Integer> i, Object j) {}

        assertThat(column((byte) 1, (short) 2, 3, 4L).type()).isEqualTo(ColumnType.INT64);
        Rows typed = rows(new Typed((byte) -1, (short) 2, 3, 4, null, 0.1f, true, new int[2], List.of(1), 5));
        assertThat(typed.schema())
                .hasToString(
                        "a: int8, b: int16, c: int32, d: int32, e: int64, f: float32, g: bool, h: int32[2], i: list<int32>, j: int64");
        assertThat(typed.get(0))
                .hasToString("{a=-1, b=2, c=3, d=4, e=null, f=0.1, g=true, h=int32[2] {0, 0}, i=[1], j=5}");
    }

    @Test
    void scalarsArraysAndLists_areRowsOfOneColumn() {
        assertThat(rows(1, 2).schema()).hasToString("value: int64");
        assertThat(rows(new double[3], new double[3]).schema()).hasToString("value: float64[3]");
        assertThat(rows(List.of("a"), List.of()).schema()).hasToString("value: list<string>");
    }

    @Test
    void arrayLikesOfOneShape_areStacked() {
        FloatBuffer buffer = FloatBuffer.wrap(new float[] {9, 3, 4}).position(1);
        Column column = column(new float[] {1, 2}, buffer, Tensor.of(new float[] {5, 6}));

        assertThat(column.toTensor()).isEqualTo(Tensor.of(new float[][] {{1, 2}, {3, 4}, {5, 6}}));
        assertThat(buffer.position()).isEqualTo(1);
        assertThat(column(new long[3][5][10], new long[3][5][10]).toTensor().shape())
                .containsExactly(2, 3, 5, 10);
        assertThat(column(Tensor.uint8(new byte[] {-1})).toLongArray()).containsExactly(255);
    }

    @Test
    void arrayLikesOfDifferentShapes_areRagged() {
        Column flat = column(new int[] {1, 2, 3}, new int[] {1, 2});
        Column deep = column(new float[3][5][10], null, new float[3][8][8]);

        assertThat(flat.type()).hasToString("ragged<int32>");
        assertThat(flat.toList()).containsExactly(Tensor.of(new int[] {1, 2, 3}), Tensor.of(new int[] {1, 2}));
        assertThat(deep.toList()).containsExactly(Tensor.of(new float[3][5][10]), null, Tensor.of(new float[3][8][8]));
        assertThatThrownBy(flat::toTensor).hasMessageContainingAll("row 1", "padding");
    }

    @Test
    void jaggedArrays_areLists() {
        Column column = column(new int[][] {{1}, {2, 3}}, new int[][] {{4}, {5}});
        assertThat(column.type()).hasToString("list<ragged<int32>>");
        assertThat(column.get(1)).isEqualTo(List.of(Tensor.of(new int[] {4}), Tensor.of(new int[] {5})));
    }

    @Test
    void lists_roundTrip() {
        List<Object> nested = List.of(List.of(List.of(1L), List.of(2L, 3L)), List.of(List.of(4L, 5L), List.of(6L)));
        assertThat(column(nested.toArray()).toList()).isEqualTo(nested);
        assertThat(column(nested.toArray()).type()).hasToString("list<list<int64>>");

        Column lengths = column(List.of(1), List.of(2, 3, 4), List.of());
        assertThat(lengths.toList()).containsExactly(List.of(1L), List.of(2L, 3L, 4L), List.of());
        assertThat(lengths.pad(Padding.with(0)).lengths().toLongArray()).containsExactly(1, 3, 0);
    }

    @Test
    void equalLengthLists_stayListsAndCanBeOneTensor() {
        Column column = column(List.of(1, 2), List.of(3, 4));
        assertThat(column.type()).hasToString("list<int64>");
        assertThat(column.toTensor()).isEqualTo(Tensor.of(new long[][] {{1, 2}, {3, 4}}));
        assertThatThrownBy(column(List.of(1, 2), asList(3, null))::toTensor)
                .hasMessageContainingAll("row 1", "missing");
    }

    @Test
    void mapsAndRecords_makeAStructOfAllKeys() {
        record Point(long x) {}
        Column column = column(List.of(new Point(1), Map.of("y", "a")), List.of(Map.of("x", 2.5)));

        assertThat(column.type()).hasToString("list<struct<x: float64, y: string>>");
        assertThat(column.toList()).hasToString("[[{x=1.0, y=null}, {x=null, y=a}], [{x=2.5, y=null}]]");
        assertThat(column(Map.of("a", 1), null, Map.of("b", 2)).field("a").toList())
                .containsExactly(1L, null, null);
    }

    @ParameterizedTest
    @CsvSource({
        "2021-03-04T05:06:07Z, s, 1614834367",
        "2021-03-04T05:06:07.5Z, ms, 1614834367500",
        "2021-03-04T05:06:07.000001Z, us, 1614834367000001",
        "2021-03-04T05:06:07.000000891Z, ns, 1614834367000000891",
        "1969-12-31T23:59:59.999Z, ms, -1",
        "1677-09-21T00:12:43.145224192Z, ns, -9223372036854775808"
    })
    void times_takeTheCoarsestExactUnit(Instant time, String unit, long count) {
        Column column = column(Instant.EPOCH, time);
        assertThat(column.type()).hasToString("timestamp[" + unit + ", tz=UTC]");
        assertThat(column.toLongArray()).containsExactly(0, count);
        assertThat(column.get(1)).isEqualTo(time);
    }

    @Test
    void zones_stayWhateverTheJvmsIs() {
        TimeZone before = TimeZone.getDefault();
        TimeZone.setDefault(TimeZone.getTimeZone("America/New_York"));
        try {
            ZonedDateTime oslo = ZonedDateTime.parse("2021-03-04T06:00:00+01:00[Europe/Oslo]");
            LocalDateTime skippedInNewYork = LocalDateTime.parse("2021-03-14T02:30:00");

            assertThat(column(oslo).type()).hasToString("timestamp[s, tz=Europe/Oslo]");
            assertThat(column(oslo).get(0)).isEqualTo(oslo);
            assertThat(column(oslo, oslo.toOffsetDateTime()).toList()).containsOnly(oslo.toInstant());
            assertThat(column(skippedInNewYork).get(0)).isEqualTo(skippedInNewYork);
            assertThat(column(LocalDate.of(1970, 1, 2)).type()).hasToString("timestamp[s]");
            assertThat(column(LocalDate.of(1970, 1, 2)).toLongArray()).containsExactly(86_400);
            assertThat(column(oslo, skippedInNewYork).type()).isEqualTo(ColumnType.OBJECT);
        } finally {
            TimeZone.setDefault(before);
        }
    }

    @Test
    void aTimeThatNanosecondsCannotHold_namesItsRow() {
        assertThatThrownBy(() -> column(Instant.ofEpochSecond(0, 1), Instant.parse("2300-01-01T00:00:00Z")))
                .hasMessageContainingAll("row 1", "2300-01-01", "timestamp[ns");
    }

    @Test
    void bytesAndStrings_stayWhole() {
        Column bytes = column(new byte[] {0, 1, 0, 0}, new byte[0]);
        assertThat(bytes.type()).isEqualTo(ColumnType.BYTES);
        assertThat(bytes.toList()).containsExactly(new byte[] {0, 1, 0, 0}, new byte[0]);
        assertThat(column("a\0", "", "007").toList()).containsExactly("a\0", "", "007");
    }

    @Property(seed = "5", tries = 50)
    void sets_ignoreInsertionOrder(@ForAll long seed) {
        List<Object> members =
                asList(2, 1L, Double.NaN, -0.5, "b", "a", true, null, Set.of(2, 1), Colour.RED, LocalDate.EPOCH);
        List<Object> shuffled = new ArrayList<>(members);
        Collections.shuffle(shuffled, new Random(seed));

        assertThat(column(new LinkedHashSet<>(shuffled)).get(0))
                .isEqualTo(asList(
                        null, true, -0.5, 1L, 2, Double.NaN, "a", "b", LocalDate.EPOCH, Colour.RED, Set.of(1, 2)));
    }

    @Test
    void aSetSubclass_isReadThroughItsOverrides() {
        Set<Integer> hidingOdds = new HashSet<>(List.of(4, 3, 2)) {
            @Override
            public Iterator<Integer> iterator() {
                return List.of(4, 2).iterator();
            }
        };
        assertThat(column(hidingOdds).get(0)).isEqualTo(List.of(2L, 4L));
    }

    @Test
    void sets_canBeMultiHot() {
        ColumnType type = new ColumnType.MultiHot(Vocabulary.of("a", "b", 7));
        assertThat(declared(type, Set.of(7, "a"), Set.of()).toLongArray()).containsExactly(1, 0, 1, 0, 0, 0);
        assertThatThrownBy(() -> declared(type, Set.of("a"), Set.of("z"))).hasMessageContainingAll("row 1", "\"z\"");
    }

    @Test
    void aSetOfArraysOrTensors_isRefused() {
        for (Object member : List.of(new float[1], Tensor.of(new int[1]))) {
            assertThatThrownBy(() -> column(Collections.singleton(member)))
                    .hasMessageContainingAll("column \"c\"", "use a list or a map");
        }
    }

    @Test
    void sparseVectors_makeCsrWithStoredZeros() {
        Column column = column(
                SparseVector.of(6, new int[] {4, 0}, new float[] {0, 1}),
                SparseVector.of(6, new int[0], new float[0]),
                SparseVector.of(6, new int[] {2}, new float[] {3}));

        assertThat(column.toCsr())
                .isEqualTo(new Csr(
                        6, Tensor.of(new int[] {0, 2, 2, 3}), Tensor.of(new int[] {0, 4, 2}), Tensor.of(new float[] {
                            1, 0, 3
                        })));
        assertThatThrownBy(() -> column(column.get(0), SparseVector.of(7, new int[0], new float[0])))
                .hasMessageContainingAll("row 1", "width 7");
        assertThatThrownBy(() -> SparseVector.of(2, new int[] {2}, new float[1]))
                .hasMessageContaining("from 0 to 1, got 2");
    }

    @Test
    void aVocabulary_canBeFrozenAndSaved(@TempDir Path folder) throws IOException {
        Column first = declared(ColumnType.category(), "red", null, 7, "7", "red");
        ((ColumnType.Category) first.type()).vocabulary().freeze().save(folder.resolve("v.json"));
        ColumnType frozen = new ColumnType.Category(Vocabulary.load(folder.resolve("v.json")));

        // This text is format 1, which every later release has to read.
        Path old = Files.writeString(
                folder.resolve("old.json"),
                "{\"millrace\":\"vocabulary\",\"format\":1,\"frozen\":true,\"values\":[\"red\",7,\"7\"]}\n");
        assertThat(new ColumnType.Category(Vocabulary.load(old))).isEqualTo(frozen);
        Files.writeString(old, Files.readString(folder.resolve("v.json")).replace("red", "rad"));
        assertThatThrownBy(() -> Vocabulary.load(old)).hasMessageContaining("is damaged");
        assertThat(declared(frozen, "7", 7L, "red").toLongArray()).containsExactly(2, 1, 0);
        assertThatThrownBy(() -> declared(frozen, "red", "blue"))
                .hasMessageContainingAll("row 1", "\"blue\" is not in the frozen");
        assertThat(column(Colour.GREEN, Colour.RED).toLongArray()).containsExactly(1, 0);
    }

    @Test
    void twoVocabulariesGrownFromOne_doNotShareCodes() {
        Vocabulary base = Vocabulary.of("a");
        Vocabulary withB = base.with("b");
        Vocabulary withC = base.with("c");

        assertThat(withB.values()).containsExactly("a", "b");
        assertThat(withC.values()).containsExactly("a", "c");
        assertThat(withC.codeOf("b")).isEmpty();
        assertThat(base.codeOf("b")).isEmpty();
    }

    @Test
    void anythingElse_isTheSameObjects() {
        Object own = new StringJoiner(",");
        Integer one = 1;
        Map<Integer, Integer> numberKeys = Map.of(1, 2);
        Column mix = column(one, "hi", own);

        assertThat(mix.type()).isEqualTo(ColumnType.OBJECT);
        assertThat(mix.get(0)).isSameAs(one);
        assertThat(mix.get(2)).isSameAs(own);
        assertThat(column(numberKeys).get(0)).isSameAs(numberKeys);
        assertThat(rows(numberKeys).column("value").get(0)).isSameAs(numberKeys);
        assertThat(column(true, 1).toList()).containsExactly(true, 1);
        assertThatThrownBy(() ->
                        new Collator(Collation.INFERRED.withoutObjects()).toRows(List.of(Map.of("c", List.of(own)))))
                .hasMessageContainingAll("row 0", "column \"c\"", "java.util.StringJoiner");
    }

    @Test
    void padding_placesRowsOfAnyRank() {
        Column column = column(new int[][] {{1, 2}}, null, new int[][] {{3}, {4}});
        Padding.Padded padded = column.pad(Padding.with(9).side(Padding.Side.LEFT));

        assertThat(padded.values()).isEqualTo(Tensor.of(new int[][][] {
            {{9, 9}, {1, 2}}, {{9, 9}, {9, 9}}, {{3, 9}, {4, 9}}
        }));
        assertThat(padded.lengths().toLongArray()).containsExactly(1, 0, 2);
        assertThat(padded.mask().toLongArray()).containsExactly(0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 1, 0);
        assertThatThrownBy(() -> column.pad(Padding.with(0).maxLength(1)))
                .hasMessageContainingAll("row 2", "truncateTo");
        assertThatThrownBy(() -> column.pad(Padding.with(0.5))).hasMessageContaining("0.5 has no exact int32");
    }

    @Test
    void aNullRowAmongRecords_isAnError() {
        assertThatThrownBy(() -> rows(Map.of("a", 1), null)).hasMessageStartingWith("row 1: the row is null");
    }

    @Test
    void nestingAndSize_areLimited() {
        Object nested = 1L;
        for (int depth = 1; depth < Limits.MAX_DEPTH; depth++) {
            nested = List.of(nested);
        }
        Object tooDeep = List.of(nested);
        List<Object> itself = new ArrayList<>();
        itself.addAll(Collections.nCopies(1000, itself));

        assertThat(column(nested).get(0)).isEqualTo(nested);

        assertThatThrownBy(() -> column(tooDeep)).hasMessageContaining("32 levels");
        assertThatThrownBy(() -> column(List.of(), itself)).hasMessageContainingAll("row 1", "contains itself");
        assertThatThrownBy(() -> column(Collections.nCopies(Limits.MAX_ITEMS + 1, 0)))
                .hasMessageContaining("16777216");
    }

    @Property(seed = "6", tries = 300)
    void randomNestedRows_roundTrip(@ForAll long seed) {
        Random random = new Random(seed);
        Supplier<Object> values = generator(random, 4);
        List<Object> expected =
                Stream.generate(values).limit(1 + random.nextInt(12)).toList();
        int cut = random.nextInt(expected.size());
        Function<List<Object>, Rows> collate = some -> rows(
                some.stream().map(value -> Collections.singletonMap("c", value)).toArray());

        for (Rows rows : List.of(
                collate.apply(expected),
                Rows.concat(List.of(
                        collate.apply(expected.subList(0, cut)),
                        collate.apply(expected.subList(cut, expected.size())))))) {
            assertThat(comparable(rows.column("c").toList())).isEqualTo(comparable(expected));
            assertThat(comparable(rows(rows.toArray()).column("c").toList())).isEqualTo(comparable(expected));
        }
    }

    /** Returns random values of one random structure, with missing values and absent keys. */
    private static Supplier<Object> generator(Random random, int depth) {
        int kind = random.nextInt(depth == 0 ? 7 : 13);
        Supplier<Object> first = kind < 7 ? null : generator(random, depth - 1);
        Supplier<Object> second = kind < 10 ? null : generator(random, depth - 1);
        return () -> random.nextInt(6) == 0
                ? null
                : switch (kind) {
                    case 0 -> random.nextLong();
                    case 1 -> Double.longBitsToDouble(random.nextLong());
                    case 2 -> random.nextBoolean();
                    case 3 -> "s" + random.nextInt();
                    case 4 -> new byte[random.nextInt(3)];
                    case 5 ->
                        Instant.ofEpochSecond(
                                random.nextInt(), random.nextInt(2) * (long) Math.pow(10, random.nextInt(9)));
                    case 6 -> Tensor.of(random.ints(random.nextInt(3)).toArray());
                    case 7, 8, 9 ->
                        Stream.generate(first).limit(random.nextInt(4)).toList();
                    default -> {
                        Map<String, Object> map = new HashMap<>();
                        map.put("a" + random.nextInt(2), first.get());
                        map.put("b", second.get());
                        yield map;
                    }
                };
    }

    /** An absent key comes back as a missing value. */
    private static Object comparable(Object value) {
        if (value instanceof Map<?, ?> map) {
            Map<Object, Object> present = new HashMap<>(map);
            present.values().removeIf(Objects::isNull);
            present.replaceAll((key, field) -> comparable(field));
            return present;
        }
        if (value instanceof List<?> list) {
            return list.stream().map(CollatorTest::comparable).toList();
        }
        return value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value;
    }

    @Test
    void padding_takesItsRankFromTheType_andCodesCategories() {
        ColumnType nested = new ColumnType.ListOf(new ColumnType.ListOf(ColumnType.FLOAT32));
        assertThat(Column.of(nested, List.of(List.of()))
                        .pad(Padding.with(0))
                        .values()
                        .shape())
                .containsExactly(1, 0, 0);
        ColumnType words = new ColumnType.ListOf(
                new ColumnType.Category(Vocabulary.of("a", "b").freeze()));
        assertThat(Column.of(words, List.of(List.of("b", "a"), List.of("b")))
                        .pad(Padding.with(-1))
                        .values()
                        .toLongArray())
                .containsExactly(1, 0, 1, -1);
    }

    @Test
    void objectsAreRefused_inTablesToo_andTimesAreNotStacked() {
        Rows mixed = Rows.of(Map.of("x", List.of(1, "hi"), "at", List.of(Instant.EPOCH, Instant.EPOCH)));
        assertThatThrownBy(() -> new Collator(Collation.INFERRED.withoutObjects()).toRows(mixed))
                .hasMessageContainingAll("\"x\"", "turned off");
        assertThatThrownBy(() -> mixed.stack("f", ElementType.FLOAT64, List.of("at")))
                .hasMessageContaining("holds times");
    }
}
