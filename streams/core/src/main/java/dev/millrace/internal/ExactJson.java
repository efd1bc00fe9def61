package dev.millrace.internal;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.core.util.JsonParserDelegate;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Limits;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads one JSON value into a Java type, with every setting turned off under which Jackson would change a value. */
public final class ExactJson<T> {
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
            .addModule(new SimpleModule()
                    .addDeserializer(float[].class, new FloatArrays())
                    .addDeserializer(
                            Instant.class,
                            new Iso<>(text -> ZonedDateTime.parse(text).toInstant()))
                    .addDeserializer(ZonedDateTime.class, new Iso<>(ZonedDateTime::parse))
                    .addDeserializer(OffsetDateTime.class, new Iso<>(OffsetDateTime::parse))
                    .addDeserializer(LocalDateTime.class, new Iso<>(LocalDateTime::parse))
                    .addDeserializer(LocalDate.class, new Iso<>(LocalDate::parse)))
            .build();

    private static final int READS_AFTER_DECLINE = 64;

    private final ObjectReader reader;
    private final @Nullable NumericRecords<T> shortcut;
    /** Keeps input that the shortcut declines from being read twice. A race on it changes only speed. */
    private int readsUntilShortcut;

    public ExactJson(Class<T> type) {
        reader = MAPPER.readerFor(type);
        shortcut = NumericRecords.of(type);
    }

    /** Throws a {@link DataException} that names the field, if the bytes are not exactly one value of the type. */
    public T read(ByteBuffer json) {
        if (readsUntilShortcut > 0) {
            readsUntilShortcut--;
        } else if (shortcut != null) {
            T value = shortcut.read(json);
            if (value != null) {
                return value;
            }
            readsUntilShortcut = READS_AFTER_DECLINE;
        }
        return read(() -> reader.createParser(json.array(), json.arrayOffset() + json.position(), json.remaining()));
    }

    /** Like {@link #read(ByteBuffer)}. */
    public T read(String json) {
        return read(() -> reader.createParser(json));
    }

    private interface Input {
        JsonParser open() throws IOException;
    }

    private T read(Input input) {
        try (JsonParser parser = new ExactNumbers(input.open())) {

            T value = reader.readValue(parser);
            if (value == null) {
                throw new DataException("the JSON value is null");
            }
            return value;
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

    /** Features are mostly these, and Jackson's own reader spends more on each element than parsing it takes. */
    private static final class FloatArrays extends JsonDeserializer<float[]> {
        @Override
        public float[] deserialize(JsonParser parser, DeserializationContext context) throws IOException {
            if (!parser.isExpectedStartArrayToken()) {
                return (float[]) context.handleUnexpectedToken(float[].class, parser);
            }
            float[] values = new float[64];
            int count = 0;
            try {
                for (JsonToken token = parser.nextToken();
                        token != JsonToken.END_ARRAY;
                        token = parser.nextToken(), count++) {
                    values = count < values.length ? values : Arrays.copyOf(values, 2 * count);
                    values[count] =
                            token == JsonToken.VALUE_NUMBER_FLOAT ? parser.getFloatValue() : other(parser, context);
                }
            } catch (JsonMappingException e) {
                throw JsonMappingException.wrapWithPath(e, values, count);
            }
            return count == values.length ? values : Arrays.copyOf(values, count);
        }

        private static float other(JsonParser parser, DeserializationContext context) throws IOException {
            return parser.hasToken(JsonToken.VALUE_NULL)
                    ? context.<Float>reportInputMismatch(float.class, "FAIL_ON_NULL_FOR_PRIMITIVES")
                    : context.readValue(parser, float.class);
        }
    }

    /** Times are text. A bare number could be seconds or milliseconds, and a wrong guess would go unnoticed. */
    private static final class Iso<T> extends JsonDeserializer<T> {
        private final Function<String, T> parse;

        Iso(Function<String, T> parse) {
            this.parse = parse;
        }

        @Override
        public T deserialize(JsonParser parser, DeserializationContext context) throws IOException {
            try {
                return parse.apply(parser.getText());
            } catch (DateTimeException e) {
                throw JsonMappingException.from(
                        parser,
                        "expected an ISO 8601 time of the declared kind, got " + parser.getText()
                                + "; declare a long for a number",
                        e);
            }
        }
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
