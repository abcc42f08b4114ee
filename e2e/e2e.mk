# The tests that need more than Python. PYTEST_ARGS goes to pytest.
.PHONY: e2e e2e-up e2e-load e2e-test e2e-down e2e-cluster test-prometheus

# These need docker, helm, kubectl, and kind or Go. `e2e` creates a cluster, runs the tests and deletes the cluster.
e2e: $(INSTALLED)
	e2e/kind.sh run $(PYTEST_ARGS)

e2e-up e2e-load e2e-down: e2e-%: $(INSTALLED)
	e2e/kind.sh $*

e2e-test: $(INSTALLED)
	e2e/kind.sh test $(PYTEST_ARGS)

# Needs helm, kubectl, several nodes, and images that the cluster can pull.
# The tests with the marker `earlier_releases` run only with FIRST_RELEASE_IMAGE and LAST_RELEASE_IMAGE.
e2e-cluster: $(INSTALLED)
	$(if $(and $(E2E_KUBECONFIG),$(IMAGE)),,$(error usage: make e2e-cluster E2E_KUBECONFIG=FILE IMAGE=REPOSITORY:TAG))
	$(BIN)/pytest e2e --kubeconfig="$(E2E_KUBECONFIG)" --image="$(IMAGE)" $(PYTEST_ARGS) \
	  $(if $(and $(FIRST_RELEASE_IMAGE),$(LAST_RELEASE_IMAGE)),$(RELEASE_IMAGES),-m 'not earlier_releases')
RELEASE_IMAGES = --first-release-image="$(FIRST_RELEASE_IMAGE)" --last-release-image="$(LAST_RELEASE_IMAGE)"

# Needs helm, weed (SeaweedFS), and Go or PROGRAMS_BIN: see e2e/programs/README.md.
test-prometheus: $(INSTALLED)
	$(BIN)/pytest -m programs $(PYTEST_ARGS)
