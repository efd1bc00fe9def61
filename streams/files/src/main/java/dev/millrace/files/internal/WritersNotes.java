package dev.millrace.files.internal;

import dev.millrace.streams.SourceException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;

/** What a writer has noted of a file's columns that their types do not say. */
public record WritersNotes(Map<List<String>, String> durationUnits, Map<String, Tensors> tensors) {
    public static final WritersNotes NONE = new WritersNotes(Map.of(), Map.of());

    /** {@code axes} says for each axis which of the stored ones it is. */
    public record Tensors(List<Integer> storedShape, List<Integer> axes) {
        @Override
        public String toString() {
            return "the shape " + storedShape + " with the axes " + axes;
        }
    }

    /** Returns the notes of a table that also has this file. */
    public WritersNotes and(WritersNotes other, DataFile file, FileOptions options) {
        return new WritersNotes(
                joined(
                        durationUnits,
                        other.durationUnits,
                        path -> options.reads(path.get(0)),
                        path -> "durations of \"" + String.join(".", path) + '"',
                        file),
                joined(tensors, other.tensors, options::reads, name -> "tensors of \"" + name + '"', file));
    }

    private static <K, V> Map<K, V> joined(
            Map<K, V> earlier, Map<K, V> more, Predicate<K> isRead, Function<K, String> what, DataFile file) {
        Map<K, V> all = new HashMap<>(earlier);
        more.forEach((key, value) -> {
            V before = all.putIfAbsent(key, value);
            if (before != null && !before.equals(value) && isRead.test(key)) {
                throw new SourceException(
                        "%s has the %s in %s, and earlier files in %s; read them as separate sources, or leave the column out with columns(...)"
                                .formatted(file.path(), what.apply(key), value, before));
            }
        });
        return all;
    }
}
