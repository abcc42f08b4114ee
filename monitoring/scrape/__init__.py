"""What all scrape jobs share: endpoints, authentication, selectors, discovery, and the targets that they give."""
