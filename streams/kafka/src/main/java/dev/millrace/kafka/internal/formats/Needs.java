package dev.millrace.kafka.internal.formats;

import dev.millrace.streams.SourceException;
import java.util.function.Supplier;

/** Says which optional library a format lacks. */
public final class Needs {
    private Needs() {}

    public static <T> T avro(Supplier<T> work) {
        return library("Avro needs org.apache.avro:avro", work);
    }

    public static <T> T protobuf(Supplier<T> work) {
        return library("Protobuf needs com.google.protobuf:protobuf-java", work);
    }

    static <T> T protobufText(Supplier<T> work) {
        return library(
                "Protobuf from a registry needs com.google.protobuf:protobuf-java and com.squareup.wire:wire-schema-jvm",
                work);
    }

    private static <T> T library(String need, Supplier<T> work) {
        try {
            return work.get();
        } catch (NoClassDefFoundError e) {
            throw new SourceException(need + "; add that to your build", e);
        }
    }
}
