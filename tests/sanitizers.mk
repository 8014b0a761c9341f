# The tests again, in builds with sanitizers.

# The scenarios that drive markers and slots from many threads. Others count threads, of which
# ThreadSanitizer adds one, or use libgomp, whose barriers it cannot see.
THREAD_TESTS := properties report_threads

# $(call test_with,SANITIZERS,DIRECTORY,TESTS) is a command for tests/suites.
test_with = "$(MAKE) test SANITIZE=$1 BUILD=$(BUILD)/tests/$2 CFLAGS='-O1 -g' TESTS='$3'"

test-sanitizers: ## run the tests under ASan and UBSan, and the threaded ones under TSan
	+@tests/suites $(call test_with,address$(comma)undefined,asan,$(TESTS)) \
		$(if $(TESTS),,$(call test_with,address$(comma)undefined,asan,slow)) \
		$(call test_with,thread,tsan,$(THREAD_TESTS))

.PHONY: test-sanitizers
