package dev.millrace.streams.internal.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.core.util.JsonParserDelegate;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.cfg.CoercionAction;
import com.fasterxml.jackson.databind.cfg.CoercionInputShape;
import com.fasterxml.jackson.databind.exc.InvalidDefinitionException;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.Limits;
import dev.millrace.streams.SourceException;
import java.io.IOException;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.stream.Collectors;

/** Reads one JSON value into a Java type, with every setting turned off under which Jackson would change a value. */
final class ExactJson<T> {
    private static final ObjectMapper MAPPER = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(Limits.MAX_DEPTH)
                            .maxStringLength(Integer.MAX_VALUE)
                            .build())
                    .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER, StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                    .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS) // Python writes NaN and Infinity.
                    .build())
            .enable(
                    DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES,
                    DeserializationFeature.FAIL_ON_TRAILING_TOKENS,
                    DeserializationFeature.FAIL_ON_NUMBERS_FOR_ENUMS)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .disable(MapperFeature.ALLOW_COERCION_OF_SCALARS)
            .withCoercionConfigDefaults(
                    coercion -> coercion.setCoercion(CoercionInputShape.EmptyString, CoercionAction.Fail)
                            .setAcceptBlankAsEmpty(false))
            .addModule(ExactDeserializers.module())
            .build();

    private final ObjectReader reader;

    ExactJson(Type type) {
        reader = MAPPER.readerFor(MAPPER.constructType(type));
    }

    @SuppressWarnings("ByteBufferBackingArray") // The offset is taken into account.
    T read(ByteBuffer json, UnmatchedKeys unmatched) {
        int from = json.arrayOffset() + json.position();
        return read(json.array(), from, from + json.remaining(), unmatched);
    }

    /** Like {@link #read}, after a look at the keys. */
    T read(byte[] json, int from, int to, UnmatchedKeys unmatched) {
        try (JsonParser parser = reader.createParser(json, from, to - from)) {
            unmatched.check(parser);
        } catch (IOException e) {
            // Reading says what is wrong with it.
        }
        return read(json, from, to);
    }

    /** Throws a {@link DataException} that names the field, if the bytes are not exactly one value of the type. */
    T read(byte[] json, int from, int to) {
        try (JsonParser parser = new ExactNumbers(reader.createParser(json, from, to - from))) {

            T value = reader.readValue(parser);
            if (value == null) {
                throw new DataException("the JSON value is null");
            }
            return value;
        } catch (InvalidDefinitionException e) {
            // Not the record's fault, so no policy may skip it.
            throw new SourceException(
                    "JSON cannot be read into %s; give %s components that are numbers, text, times, arrays, lists, maps or records"
                            .formatted(
                                    e.getType() == null
                                            ? "this type"
                                            : e.getType().toCanonical(),
                                    reader.getValueType().getRawClass().getSimpleName()),
                    e);
        } catch (JsonProcessingException e) {
            throw new DataException(explain(e), e);
        } catch (IOException e) {
            throw new DataException("the bytes are not JSON: " + e.getMessage(), e);
        }
    }

    private static String explain(JsonProcessingException e) {
        String problem = e.getOriginalMessage();
        if (problem.contains("FAIL_ON_NULL_FOR_PRIMITIVES")) {
            problem =
                    "the value is null or absent, which a primitive cannot hold; use a boxed type if that is expected";
        } else if (e instanceof MismatchedInputException && problem.startsWith("Cannot coerce")) {
            problem = problem.replaceFirst(" \\(but .*", "");
        }
        if (!(e instanceof JsonMappingException mapping) || mapping.getPath().isEmpty()) {
            return problem;
        }
        String path = mapping.getPath().stream()
                .map(step -> step.getFieldName() == null ? "[" + step.getIndex() + "]" : "." + step.getFieldName())
                .collect(Collectors.joining());
        return "field \"" + path.replaceFirst("^\\.", "") + "\": " + problem;
    }

    /** Lets 2.0 be a whole number, and refuses what Jackson would truncate, wrap around or turn into infinity. */
    private static final class ExactNumbers extends JsonParserDelegate {

        ExactNumbers(JsonParser parser) {
            super(parser);
        }

        @Override
        public float getFloatValue() throws IOException {
            float value = delegate.getFloatValue();
            return Float.isInfinite(value) ? (float) writtenInfinity("float32") : value;
        }

        @Override
        public double getDoubleValue() throws IOException {
            double value = delegate.getDoubleValue();
            return Double.isInfinite(value) ? writtenInfinity("float64") : value;
        }

        @Override
        public Number getNumberValue() throws IOException {
            return hasToken(JsonToken.VALUE_NUMBER_FLOAT) ? (Number) getDoubleValue() : delegate.getNumberValue();
        }

        @Override
        public long getValueAsLong() throws IOException {
            return whole(Long.MIN_VALUE, Long.MAX_VALUE, "int64");
        }

        @Override
        public int getValueAsInt() throws IOException {
            return (int) whole(Integer.MIN_VALUE, Integer.MAX_VALUE, "int32");
        }

        @Override
        public short getShortValue() throws IOException {
            return (short) whole(Short.MIN_VALUE, Short.MAX_VALUE, "int16");
        }

        @Override
        public byte getByteValue() throws IOException {
            return (byte) whole(Byte.MIN_VALUE, Byte.MAX_VALUE, "int8");
        }

        private long whole(long min, long max, String type) throws IOException {
            try {
                long value = new BigDecimal(getText()).longValueExact();
                if (value >= min && value <= max) {
                    return value;
                }
            } catch (ArithmeticException | NumberFormatException e) {
                throw inexact(type);
            }
            throw inexact(type);
        }

        private double writtenInfinity(String type) throws IOException {
            if (Character.isDigit(getText().charAt(getTextLength() - 1))) {
                throw inexact(type);
            }
            return delegate.getDoubleValue();
        }

        private JsonMappingException inexact(String type) throws IOException {
            return JsonMappingException.from(this, getText() + " has no exact " + type + " value");
        }
    }
}
