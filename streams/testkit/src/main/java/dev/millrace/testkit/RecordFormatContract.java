package dev.millrace.testkit;

import dev.millrace.spi.RecordFormat;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Checks that a record's row depends on nothing but its value, and that a bad record leaves no trace. */
public final class RecordFormatContract {
    private RecordFormatContract() {}

    /** Returns the rows of the good values, for the caller to check that they are the right ones. */
    public static <T> List<T> check(RecordFormat<T> format, List<byte[]> good, List<byte[]> bad) throws Exception {
        Checks.require(!good.isEmpty(), "Give at least one good value");
        List<T> rows = new ArrayList<>();
        for (byte[] value : good) {
            RecordFormat.Decoder<T> alone = format.newDecoder(1);
            alone.add(ByteBuffer.wrap(value.clone()));
            Checks.require(
                    alone.rows().size() == 1,
                    "One value gave %d rows",
                    alone.rows().size());
            rows.addAll(alone.rows());
        }
        Checks.require(format.newDecoder(0).rows().isEmpty(), "A decoder that took no value has rows");
        List<Object> expected = rows.stream().map(Checks::contentOf).toList();
        for (int position : Checks.positions(good.size())) {
            RecordFormat.Decoder<T> decoder = format.newDecoder(good.size() + bad.size());
            addAll(decoder, good.subList(0, position));
            for (int i = 0; i < bad.size(); i++) {
                Checks.require(refuses(decoder, bad.get(i)), "The bad value %d was taken", i);
            }
            addAll(decoder, good.subList(position, good.size()));
            Checks.requireSame(
                    expected,
                    decoder.rows().stream().map(Checks::contentOf).toList(),
                    "The rows, with the bad values after " + position);
        }
        return rows;
    }

    private static void addAll(RecordFormat.Decoder<?> decoder, List<byte[]> values) throws Exception {
        for (byte[] value : values) {
            decoder.add(amongOthers(value));
        }
    }

    private static boolean refuses(RecordFormat.Decoder<?> decoder, byte[] value) {
        try {
            decoder.add(amongOthers(value));
            return false;
        } catch (Exception e) {
            return true;
        }
    }

    /** A topic's values are views of a larger array. */
    private static ByteBuffer amongOthers(byte[] value) {
        byte[] fetch = new byte[value.length + 2];
        Arrays.fill(fetch, (byte) -1);
        return ByteBuffer.wrap(fetch).put(1, value).slice(1, value.length);
    }
}
