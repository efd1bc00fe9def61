package dev.millrace.xgboost;

import com.sun.jna.Callback;
import com.sun.jna.Library;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import com.sun.jna.StringArray;
import com.sun.jna.ptr.LongByReference;
import dev.millrace.rows.DataException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The functions of XGBoost's C API that its Java API leaves out. */
final class CApi {
    private static final int RTLD_LAZY = 1;
    private static final NativeLibrary LIBRARY = load();

    private CApi() {}

    /** Called by XGBoost for the next page. Returns 0 at the end. */
    public interface Next extends Callback {
        int invoke(long unused);
    }

    /** Called by XGBoost before and after each pass. */
    public interface Reset extends Callback {
        void invoke(long unused);
    }

    private static NativeLibrary load() {
        try {
            Class.forName("ml.dmlc.xgboost4j.java.XGBoostJNI"); // Unpacks and loads the library.
        } catch (ClassNotFoundException e) {
            throw new LinkageError("This version of XGBoost4J is not supported", e);
        }
        Map<String, Object> options = new HashMap<>(Map.of(Library.OPTION_STRING_ENCODING, "UTF-8"));
        if (Platform.isLinux()) {
            // JNA would add RTLD_GLOBAL. PyTorch, if loaded later, then binds to XGBoost's own C++ runtime and aborts
            // the JVM.
            options.put(Library.OPTION_OPEN_FLAGS, RTLD_LAZY);
        }
        return NativeLibrary.getInstance("xgboost4j", options);
    }

    static void call(String function, Object... arguments) {
        if (LIBRARY.getFunction(function).invokeInt(arguments) != 0) {
            String message = LIBRARY.getFunction("XGBGetLastError").invokeString(new Object[0], false);
            throw new DataException("XGBoost refused the data: " + message.replaceFirst("(?s)\\s*Stack trace:.*", ""));
        }
    }

    /** Calls a function whose last parameter receives a handle. */
    static long create(String function, Object... arguments) {
        LongByReference handle = new LongByReference();
        call(function, Stream.concat(Stream.of(arguments), Stream.of(handle)).toArray());
        return handle.getValue();
    }

    static void setStrings(long matrix, String field, List<String> values) {
        try (StringArray strings = new StringArray(values.toArray(String[]::new), "UTF-8")) {
            call("XGDMatrixSetStrFeatureInfo", matrix, field, strings, (long) values.size());
        }
    }
}
